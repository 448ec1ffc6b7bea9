/* The functions on files that are the same on every system, given the rest of os.h. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/os.h"

enum { CHUNK_SIZE = 16 * 1024 };

static bool read_to_end(int fd, size_t limit, struct text *contents)
{
    struct file_status status;
    if (!descriptor_status(fd, &status))
        return false;
    if (status.kind != FILE_REGULAR) {
        errno = status.kind == FILE_FOLDER ? EISDIR : EINVAL;
        return false;
    }
    /* Files in /proc claim to be empty, so the size is only good for refusing. */
    while (status.size <= limit && contents->count <= limit) {
        char chunk[CHUNK_SIZE];
        ssize_t size = read(fd, chunk, sizeof chunk);
        if (size <= 0)
            return size == 0;
        text_append_bytes(contents, chunk, (size_t)size);
    }
    errno = EFBIG;
    return false;
}

static void close_keeping_errno(int fd)
{
    int cause = errno;
    close(fd);
    errno = cause;
}

bool file_read(const char *path, size_t limit, struct text *contents)
{
    text_truncate(contents, 0);
    int fd = file_open_to_read(path);
    if (fd < 0)
        return false;
    bool is_read = read_to_end(fd, limit, contents);
    close_keeping_errno(fd);
    return is_read;
}

ptrdiff_t file_read_part(const char *path, uint64_t offset, void *bytes, size_t size)
{
    int fd = file_open_to_read(path);
    if (fd < 0)
        return -1;
    ptrdiff_t count = descriptor_read_at(fd, offset, bytes, size);
    close_keeping_errno(fd);
    return count;
}

bool path_exists(const char *path)
{
    return file_status(path, &(struct file_status){0});
}

bool path_is_folder(const char *path)
{
    struct file_status status;
    return file_status(path, &status) && status.kind == FILE_FOLDER;
}

bool path_exists_in(const char *root, const char *path)
{
    char *own = path_in_root(root, path);
    bool exists = path_exists(own);
    free(own);
    return exists;
}

bool file_read_in(const char *root, const char *path, size_t limit, struct text *contents)
{
    char *own = path_in_root(root, path);
    bool is_read = file_read(own, limit, contents);
    free(own);
    return is_read;
}

bool file_read_number(const char *path, long *number)
{
    struct text contents = {0};
    bool found = file_read(path, CHUNK_SIZE, &contents);
    if (found) {
        char *end;
        *number = strtol(text_string(&contents), &end, 10);
        found = end != text_string(&contents);
    }
    text_deinit(&contents);
    return found;
}
