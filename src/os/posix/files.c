#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/heap.h"
#include "os/os.h"

enum { CHUNK_SIZE = 16 * 1024, LINK_LIMIT = 40 };

static bool read_to_end(int fd, size_t limit, struct text *contents)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return false;
    }
    /* Files in /proc claim to be empty, so the size is only good for refusing. */
    while ((size_t)status.st_size <= limit && contents->count <= limit) {
        char chunk[CHUNK_SIZE];
        ssize_t size = read(fd, chunk, sizeof chunk);
        if (size <= 0)
            return size == 0;
        text_append_bytes(contents, chunk, (size_t)size);
    }
    errno = EFBIG;
    return false;
}

bool file_read(const char *path, size_t limit, struct text *contents)
{
    text_truncate(contents, 0);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool done = read_to_end(fd, limit, contents);
    int cause = errno;
    close(fd);
    errno = cause;
    return done;
}

/* The system would take a link's absolute target from this process's root. */
char *path_in_root(const char *root, const char *path)
{
    if (!root)
        return heap_string(path);
    struct text found = {0};
    text_append(&found, root);
    char *pending = heap_string(path);
    int links = 0;
    for (char *rest = pending, *part; (part = strsep(&rest, "/"));) {
        size_t folder_size = found.count;
        char target[PATH_MAX] = "";
        if (string_equals(part, "..") && found.count > strlen(root))
            text_truncate(&found, (size_t)(strrchr(found.items, '/') - found.items));
        else if (part[0] && !string_in_words(part, ". .."))
            text_format(&found, "/%s", part);
        if (found.count <= folder_size || readlink(found.items, target, sizeof target - 1) < 0)
            continue;
        if (++links > LINK_LIMIT) {
            text_truncate(&found, 0);
            break;
        }
        text_truncate(&found, target[0] == '/' ? strlen(root) : folder_size);
        char *followed = heap_format("%s/%s", target, rest ? rest : "");
        free(pending);
        rest = pending = followed;
    }
    free(pending);
    return text_release(&found);
}

bool path_exists_in(const char *root, const char *path)
{
    char *own = path_in_root(root, path);
    bool exists = access(own, F_OK) == 0;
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

char *folder_make_temporary(void)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = heap_format("%s/mixprof-XXXXXX",
                               temporary && path_is_folder(temporary) ? temporary : "/tmp");
    if (mkdtemp(folder))
        return folder;
    free(folder);
    return NULL;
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

char *path_find_program(const char *program)
{
    if (strchr(program, '/'))
        return access(program, F_OK) == 0 ? heap_string(program) : NULL;
    const char *folders = getenv("PATH");
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        int length = (int)strcspn(folders, ":");
        char *path = heap_format("%.*s%s%s", length, folders, length ? "/" : "./", program);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
        free(path);
        folders += length;
        if (*folders == '\0')
            return NULL;
    }
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_has_path(int fd, const char *path)
{
    struct stat open;
    struct stat named;
    return fstat(fd, &open) == 0 && stat(path, &named) == 0 && open.st_dev == named.st_dev &&
           open.st_ino == named.st_ino;
}
