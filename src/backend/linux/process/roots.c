#include "backend/linux/process/roots.h"

#include <fcntl.h>
#include <unistd.h>

#define EMPTY_ROOT "/dev/null"

/* Each takes two descriptors. */
enum { HELD_LIMIT = 32 };

struct open_root {
    const char *path;
    int folder;
    int mount_namespace; /* without it, the mounts would go with the container's last process */
};

static int open_entry(pid_t pid, const char *name, int flags)
{
    char *path = heap_format("/proc/%d/%s", pid, name);
    int fd = open(path, flags | O_CLOEXEC);
    free(path);
    return fd;
}

struct file_view file_view_of(pid_t pid)
{
    char *root = heap_format("/proc/%d/root", pid);
    char *mount_namespace = heap_format("/proc/%d/ns/mnt", pid);
    struct file_view view = file_view_at(root, mount_namespace);
    free(root);
    free(mount_namespace);
    return view;
}

const char *roots_find(struct roots *roots, pid_t pid, struct file_view view)
{
    struct file_view own = file_view_own();
    if (memcmp(&view, &own, sizeof view) == 0)
        return NULL;
    uint32_t number = table_find(&roots->views, &view, sizeof view);
    if (number != 0)
        return roots->all.items[number - 1].path;
    if (roots->all.count == HELD_LIMIT)
        return arena_format(&roots->paths, "/proc/%d/root", pid);
    int folder = open_entry(pid, "root", O_PATH);
    struct stat status;
    if (fstat(folder, &status) != 0 || status.st_dev != view.root_device ||
        status.st_ino != view.root_inode) {
        close(folder);
        return EMPTY_ROOT;
    }
    table_intern(&roots->views, &view, sizeof view, NULL);
    vector_push(&roots->all,
                (struct open_root){arena_format(&roots->paths, "/proc/self/fd/%d", folder), folder,
                                   open_entry(pid, "ns/mnt", O_RDONLY)});
    return vector_last(&roots->all)->path;
}

void roots_deinit(struct roots *roots)
{
    vector_each (root, &roots->all) {
        close(root->folder);
        close(root->mount_namespace);
    }
    vector_deinit(&roots->all);
    table_deinit(&roots->views);
    arena_deinit(&roots->paths);
}
