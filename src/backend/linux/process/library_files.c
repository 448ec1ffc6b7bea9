#include "backend/linux/process/library_files.h"

#include <elf.h>
#include <sys/auxv.h>

#include "backend/linux/process/proc.h"
#include "os/os.h"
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
    struct object *object = object_open_path(path);
    free(path);
    return if_same(object, fingerprint);
}

/* It is the same in every process. */
static struct object *open_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    return header ? object_copy(header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr))
                  : NULL;
}

struct object *library_file_open(const struct entry_process *process, struct loaded_library library)
{
    pid_t pid = process->pid;
    const char *path = library.path[0] ? library.path : process->executable;
    if (string_starts_with(path, "linux-vdso"))
        return if_same(open_vdso(), library.fingerprint);

    struct object *object = open_file(path_in_root(process->root, path), library.fingerprint);
    if (!object && !library.path[0])
        object = open_file(heap_format("/proc/%d/exe", pid), library.fingerprint);
    if (!object && path[0] != '/')
        object = open_file(heap_format("/proc/%d/cwd/%s", pid, path), library.fingerprint);
    if (!object && process->root)
        object = open_file(heap_string(path), library.fingerprint);
    if (object || library.bias == 0)
        return object;

    struct remote_memory remote = {proc_target(pid)};
    struct memory memory = remote_memory_source(&remote);
    object = object_from_memory(&memory, library.bias);
    remote_memory_deinit(&remote);
    return if_same(object, library.fingerprint);
}
