/* What tells whether two processes mean the same files by the same paths. Signal-safe. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

/* A part that cannot be found out is 0. */
struct file_view {
    uint64_t root_device;
    uint64_t root_inode;
    uint64_t mount_namespace;
};

static inline struct file_view file_view_at(const char *root, const char *mount_namespace)
{
    struct stat folder = {0};
    struct stat mounts = {0};
    stat(root, &folder);
    stat(mount_namespace, &mounts);
    return (struct file_view){folder.st_dev, folder.st_ino, mounts.st_ino};
}

static inline struct file_view file_view_own(void)
{
    return file_view_at("/", "/proc/self/ns/mnt");
}
