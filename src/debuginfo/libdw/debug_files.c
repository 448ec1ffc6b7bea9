/* libdw's own search knows no other root, and goes on to a server with no limit on its time. */
#include "debuginfo/libdw/debug_files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>
#include <zlib.h>

#include "base/vector.h"
#include "debuginfo/libdw/debug_server.h"
#include "os/os.h"
#include "profile/libraries.h"

#define DEBUG_FOLDER "/usr/lib/debug"

typedef VECTOR(char *) path_vector;

static bool belongs(const struct debug_request *request, int fd)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const void *id = NULL;
    size_t size = 0;
    bool is_right;
    if (request->build_id.size > 0) {
        is_right = elf && dwelf_elf_gnu_build_id(elf, &id) == (ssize_t)request->build_id.size &&
                   memcmp(id, request->build_id.bytes, request->build_id.size) == 0;
    } else {
        const char *bytes = elf_rawfile(elf, &size);
        is_right = bytes && crc32_z(0, (const Bytef *)bytes, size) == request->checksum;
    }
    elf_end(elf);
    return is_right;
}

/* Frees `path`. */
static void add_candidate(path_vector *candidates, const char *root, char *path)
{
    vector_push(candidates, path_in_root(root, path));
    free(path);
}

/* What a server has given before is used even after it has failed. */
static void list_by_build_id(const struct debug_request *request, path_vector *candidates)
{
    struct text id = {0};
    for (size_t i = 0; i < request->build_id.size; i++)
        text_format(&id, "%02x", (unsigned char)request->build_id.bytes[i]);
    char *path = heap_format(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id.items, id.items + 2);
    if (request->root)
        vector_push(candidates, path_in_root(request->root, path));
    vector_push(candidates, path);
    char *cache = debug_server_cache();
    if (cache)
        vector_push(candidates, heap_format("%s/%s/debuginfo", cache, id.items));
    free(cache);
    text_deinit(&id);
}

static void list_by_link(const struct debug_request *request, path_vector *candidates)
{
    static const char *const places[][2] = {{"", ""}, {"", "/.debug"}, {DEBUG_FOLDER, ""}};
    const char *root = request->root;
    if (request->link[0] == '/') {
        add_candidate(candidates, root, heap_string(request->link));
        return;
    }
    char *real = root ? path_in_root(root, request->path) : realpath(request->path, NULL);
    const char *inside = real && real[0] ? real + (root ? strlen(root) : 0) : request->path;
    char *folder = path_parent(inside, 1);
    /* A link may name the binary itself, whose debug file has that name in another folder. */
    for (size_t i = string_equals(request->link, path_base(inside)); i < COUNT_OF(places); i++)
        add_candidate(candidates, root,
                      heap_format("%s%s%s/%s", places[i][0], folder, places[i][1], request->link));
    free(folder);
    free(real);
}

int debug_file_open(const struct debug_request *request, char **found, const char **problem)
{
    path_vector candidates = {0};
    if (request->build_id.size > 0)
        list_by_build_id(request, &candidates);
    if (request->link)
        list_by_link(request, &candidates);
    int fd = -1;
    *found = NULL;
    vector_each (path, &candidates) {
        int other = fd < 0 ? open(*path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
        if (other >= 0 && belongs(request, other)) {
            fd = other;
            *found = heap_string(*path);
        } else if (other >= 0) {
            close(other);
        }
        free(*path);
    }
    vector_deinit(&candidates);
    if (fd < 0 && !library_is(request->path, LIBRARY_SYSTEM))
        fd = debug_server_fetch(request->build_id, problem);
    return fd;
}

bool debug_file_has_dwarf(int fd)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    size_t names = 0;
    bool has_dwarf = false;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
        has_dwarf |=
            string_equals(FIRST_OF(elf_strptr(elf, names, header.sh_name), ""), ".debug_info");
    elf_end(elf);
    return has_dwarf;
}
