#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/heap.h"
#include "os/linux/replacement.h"
#include "os/os.h"

enum { LINK_LIMIT = 40 };

struct output_stream {
    FILE *stream;
    int fd;
    bool is_replaced;
    struct replacement replacement;
    int cause; /* the errno of the first write that failed */
};

/* The descriptor of this process that `path` names, as /dev/fd/3 does; or -1. */
static int descriptor_named(const char *path)
{
    char *folder = heap_format("%.*s.", (int)(path_base(path) - path), path);
    char *real = realpath(folder, NULL);
    char *own = realpath("/proc/self/fd", NULL);
    char *end;
    long number = strtol(path_base(path), &end, 10);
    bool is_descriptor = real && own && string_equals(real, own) && end > path_base(path) && !*end;
    free(own);
    free(real);
    free(folder);
    return is_descriptor && number <= INT_MAX ? (int)number : -1;
}

/* Unlike realpath, this follows a link to a file that is not there yet. The caller frees it. */
static char *follow_links(const char *start)
{
    char *path = heap_string(start);
    for (int i = 0; i < LINK_LIMIT && descriptor_named(path) < 0; i++) {
        char target[PATH_MAX];
        ssize_t size = readlink(path, target, sizeof target);
        if (size <= 0)
            break;
        char *next = heap_format("%.*s%.*s", target[0] == '/' ? 0 : (int)(path_base(path) - path),
                                 path, (int)size, target);
        free(path);
        path = next;
    }
    return path;
}

/* A descriptor is copied and not opened again, so that it keeps its offset and `>>` appends.
 * Returns 0, or an errno. */
static int open_descriptor(struct output_stream *output, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && (errno != ENOENT || !path[0]))
        return errno;
    char *target = follow_links(path);
    int named = descriptor_named(target);
    int cause = 0;
    output->is_replaced = named < 0 && (!exists || S_ISREG(status.st_mode));
    if (output->is_replaced) {
        cause = replacement_begin(&output->replacement, target);
        output->fd = output->replacement.fd;
    } else {
        output->fd = named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, 0)
                                : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        cause = output->fd < 0 ? errno : 0;
    }
    free(target);
    return cause;
}

/* stdio would remember that a write has failed, but not why. */
static ssize_t write_all(void *state, const char *bytes, size_t size)
{
    struct output_stream *output = state;
    for (size_t done = 0; done < size && !output->cause;) {
        ssize_t written = write(output->fd, bytes + done, size - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            output->cause = written < 0 ? errno : EIO;
    }
    return output->cause ? 0 : (ssize_t)size;
}

/* Frees `output`, and sets errno to the first failure's. */
static bool finish(struct output_stream *output, int cause)
{
    if (!output->is_replaced)
        cause = close(output->fd) == 0 || cause ? cause : errno;
    else if (cause)
        replacement_cancel(&output->replacement);
    else
        cause = replacement_commit(&output->replacement);
    free(output);
    errno = cause;
    return cause == 0;
}

struct output_stream *output_stream_open(const char *path, FILE **stream)
{
    struct output_stream *output = HEAP_NEW(struct output_stream);
    int cause = open_descriptor(output, path);
    if (cause) {
        free(output);
        errno = cause;
        return NULL;
    }
    *stream = output->stream =
        fopencookie(output, "w", (cookie_io_functions_t){.write = write_all});
    if (*stream)
        return output;
    finish(output, ENOMEM);
    return NULL;
}

bool output_stream_close(struct output_stream *output)
{
    bool is_flushed = fclose(output->stream) == 0;
    return finish(output, FIRST_OF(output->cause, is_flushed ? 0 : EIO));
}
