#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/heap.h"
#include "profile/profile.h"

enum { LINK_LIMIT = 40 };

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
static int open_descriptor(struct destination *destination)
{
    const char *path = destination->path;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && (errno != ENOENT || !path[0]))
        return errno;
    char *target = follow_links(path);
    int named = descriptor_named(target);
    int cause = 0;
    destination->is_replaced = named < 0 && (!exists || S_ISREG(status.st_mode));
    if (destination->is_replaced) {
        cause = replacement_begin(&destination->replacement, target);
        destination->fd = destination->replacement.fd;
    } else {
        destination->fd = named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, 0)
                                     : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        cause = destination->fd < 0 ? errno : 0;
    }
    free(target);
    return cause;
}

/* stdio would remember that a write has failed, but not why. */
static ssize_t write_all(void *state, const char *bytes, size_t size)
{
    struct destination *destination = state;
    for (size_t done = 0; done < size && !destination->cause;) {
        ssize_t written = write(destination->fd, bytes + done, size - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            destination->cause = written < 0 ? errno : EIO;
    }
    return destination->cause ? 0 : (ssize_t)size;
}

static struct error *explain(const struct destination *destination, int cause)
{
    return cause ? error_failure("cannot write %s: %s", destination->path, strerror(cause)) : NULL;
}

static struct error *finish(struct destination *destination, int cause)
{
    if (!destination->is_replaced)
        cause = close(destination->fd) == 0 || cause ? cause : errno;
    else if (cause)
        replacement_cancel(&destination->replacement);
    else
        cause = replacement_commit(&destination->replacement);
    return explain(destination, cause);
}

struct error *destination_open(struct destination *destination, const char *path)
{
    struct stat status;
    *destination = (struct destination){stdout, path};
    if (string_equals(path, "-"))
        return NULL;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && profile_has_signature(path))
        return error_failure("will not replace %s: it is a profile", path);
    struct error *error = explain(destination, open_descriptor(destination));
    if (error)
        return error;
    destination->stream =
        fopencookie(destination, "w", (cookie_io_functions_t){.write = write_all});
    return destination->stream ? NULL : finish(destination, ENOMEM);
}

/* Standard output is checked once, as the command ends. */
struct error *destination_close(struct destination *destination)
{
    if (destination->stream == stdout)
        return NULL;
    bool is_flushed = fclose(destination->stream) == 0;
    return finish(destination, destination->cause ?: is_flushed ? 0 : EIO);
}

struct error *destination_write(const char *path, const struct text *bytes)
{
    struct destination destination;
    struct error *error = destination_open(&destination, path);
    if (error)
        return error;
    fwrite(text_string(bytes), 1, bytes->count, destination.stream);
    return destination_close(&destination);
}
