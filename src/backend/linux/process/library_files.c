#include "backend/linux/process/library_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "object/elf/elf_from_memory.h"
#include "sampler/remote_memory.h"

static struct image *if_same(struct image *image, uint64_t fingerprint)
{
    if (!image || image->module.fingerprint == fingerprint)
        return image;
    image_close(image);
    return NULL;
}

/* Frees `path`. */
static struct image *open_file(char *path, uint64_t fingerprint)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    if (fd < 0)
        return NULL;
    struct image *image = image_open(fd, IMAGE_MAP);
    close(fd);
    return if_same(image, fingerprint);
}

struct image *loaded_open(pid_t pid, const char *executable, struct loaded_library library)
{
    const char *path = library.path[0] ? library.path : executable;
    if (string_starts_with(path, "linux-vdso"))
        return if_same(image_open_vdso(), library.fingerprint);

    struct image *image = open_file(heap_string(path), library.fingerprint);
    if (!image && library.path[0])
        image = open_file(heap_format("/proc/%d/%s/%s", pid, path[0] == '/' ? "root" : "cwd", path),
                          library.fingerprint);
    else if (!image)
        image = open_file(heap_format("/proc/%d/exe", pid), library.fingerprint);
    if (image || library.bias == 0)
        return image;

    struct remote remote = {pid};
    struct memory memory = remote_memory(&remote);
    image = salvage_image(&memory, library.bias);
    remote_deinit(&remote);
    return if_same(image, library.fingerprint);
}
