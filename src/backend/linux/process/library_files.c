#include "backend/linux/process/library_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "object/elf/elf_from_memory.h"
#include "sampler/remote_memory.h"

static struct object *if_same(struct object *object, uint64_t fingerprint)
{
    if (!object || object->module.fingerprint == fingerprint)
        return object;
    object_close(object);
    return NULL;
}

/* Frees `path`. */
static struct object *open_file(char *path, uint64_t fingerprint)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    if (fd < 0)
        return NULL;
    struct object *object = object_open(fd, OBJECT_MAP);
    close(fd);
    return if_same(object, fingerprint);
}

struct object *loaded_open(pid_t pid, const char *executable, struct loaded_library library)
{
    const char *path = library.path[0] ? library.path : executable;
    if (string_starts_with(path, "linux-vdso"))
        return if_same(object_open_vdso(), library.fingerprint);

    struct object *object = open_file(heap_string(path), library.fingerprint);
    if (!object && library.path[0])
        object =
            open_file(heap_format("/proc/%d/%s/%s", pid, path[0] == '/' ? "root" : "cwd", path),
                      library.fingerprint);
    else if (!object)
        object = open_file(heap_format("/proc/%d/exe", pid), library.fingerprint);
    if (object || library.bias == 0)
        return object;

    struct remote_memory remote = {pid};
    struct memory memory = remote_memory_source(&remote);
    object = object_from_memory(&memory, library.bias);
    remote_memory_deinit(&remote);
    return if_same(object, library.fingerprint);
}
