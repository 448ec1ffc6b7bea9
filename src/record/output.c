#include "record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/heap.h"
#include "profile/profile.h"

char *output_old_path(const char *path)
{
    const char *dot = strrchr(path_base(path), '.');
    if (!dot || dot == path_base(path))
        return heap_format("%s.old", path);
    return heap_format("%.*s.old%s", (int)(dot - path), path, dot);
}

char *output_expand(const char *pattern)
{
    struct utsname machine;
    uname(&machine);
    struct text path = {0};
    for (const char *at = pattern; *at; at++) {
        bool is_code = at[0] == '%' && at[1] && strchr("hp%", at[1]);
        at += is_code;
        if (is_code && *at == 'h')
            text_append(&path, machine.nodename);
        else if (is_code && *at == 'p')
            text_format(&path, "%d", getpid());
        else
            text_append_bytes(&path, at, 1);
    }
    return text_release(&path);
}

/* A slip such as `-o analysis.R` must not cost anyone a file. */
static struct error *check_replaceable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (S_ISDIR(status.st_mode))
        return error_failure("cannot write %s: it is a folder", path);
    if (!S_ISREG(status.st_mode))
        return error_failure("cannot write %s: it is not a regular file", path);
    if (status.st_size > 0 && !profile_has_signature(path))
        return error_failure("will not replace %s: it is not a mixprof profile", path);
    if (access(path, W_OK) != 0)
        return error_failure("cannot write %s: %s", path, strerror(errno));
    return NULL;
}

/* The lock belongs to the open file, so SQLite's closing of its own descriptors does not drop it,
 * and it is on a byte that SQLite never locks. A file system without locks cannot refuse. */
static struct error *lock_partial(struct output *output)
{
    for (;;) {
        output->lock = open(output->partial_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (output->lock < 0)
            return error_failure("cannot write %s: %s", output->path,
                                 errno == ENOENT ? "there is no such folder" : strerror(errno));
        struct flock first_byte = {.l_type = F_WRLCK, .l_len = 1};
        if (fcntl(output->lock, F_OFD_SETLK, &first_byte) != 0 &&
            (errno == EAGAIN || errno == EACCES))
            return error_failure("another mixprof is writing %s; choose another name with -o",
                                 output->path);
        /* The run that held the lock may have renamed the file just before letting go. */
        struct stat locked;
        struct stat named;
        if (fstat(output->lock, &locked) != 0 ||
            (stat(output->partial_path, &named) == 0 && named.st_ino == locked.st_ino))
            return NULL;
        close(output->lock);
    }
}

static void remove_journal(const struct output *output)
{
    char *journal = heap_format("%s-journal", output->partial_path);
    unlink(journal);
    free(journal);
}

struct error *output_claim(struct output *output, const char *path)
{
    *output = (struct output){heap_string(path), heap_format("%s.partial", path), -1};
    char *old_path = output_old_path(path);
    struct error *error = path[0] ? check_replaceable(path) : error_usage("-o needs a file name");
    if (!error && access(path, F_OK) == 0)
        error = check_replaceable(old_path);
    free(old_path);
    if (!error)
        error = lock_partial(output);
    if (!error && ftruncate(output->lock, 0) != 0)
        error = error_failure("cannot write %s: %s", output->partial_path, strerror(errno));
    if (error)
        output_deinit(output);
    else
        remove_journal(output);
    return error;
}

struct error *output_publish(const struct output *output)
{
    char *old_path = output_old_path(output->path);
    bool is_moved = !profile_has_signature(output->path) || rename(output->path, old_path) == 0;
    struct error *error = NULL;
    if (!is_moved || rename(output->partial_path, output->path) != 0)
        error = error_failure("cannot replace %s: %s; the new profile is %s", output->path,
                              strerror(errno), output->partial_path);
    free(old_path);
    return error;
}

void output_discard(const struct output *output)
{
    remove_journal(output);
    unlink(output->partial_path);
}

struct error *output_finish(struct output *output, struct writer *writer, struct error *error)
{
    if (writer) {
        writer_commit(writer);
        if (!error && writer_failure(writer))
            error = error_failure("cannot write %s: %s", output->path, writer_failure(writer));
        writer_destroy(writer);
    }
    if (error)
        output_discard(output);
    else
        error = output_publish(output);
    output_deinit(output);
    return error;
}

void output_deinit(struct output *output)
{
    if (output->lock >= 0)
        close(output->lock);
    free(output->path);
    free(output->partial_path);
}
