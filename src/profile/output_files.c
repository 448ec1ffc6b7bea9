#include "profile/output_files.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/heap.h"
#include "os/os.h"
#include "profile/profile.h"

#define JOURNAL_SUFFIX "-journal"

enum { CLAIM_TRIES = 100, UNFINISHED_LIMIT = 10000 };

/* profile.WORD.mixprof for profile.mixprof. */
static char *path_with_word(const char *path, const char *word)
{
    const char *dot = strrchr(path_base(path), '.');
    if (!dot || dot == path_base(path))
        return heap_format("%s.%s", path, word);
    return heap_format("%.*s.%s%s", (int)(dot - path), path, word, dot);
}

char *output_old_path(const char *path)
{
    return path_with_word(path, "old");
}

char *output_expand(const char *pattern)
{
    char *host = os_host_name();
    struct text path = {0};
    for (const char *at = pattern; *at; at++) {
        bool is_code = at[0] == '%' && at[1] && strchr("hp%", at[1]);
        at += is_code;
        if (is_code && *at == 'h')
            text_append(&path, host);
        else if (is_code && *at == 'p')
            text_format(&path, "%d", getpid());
        else
            text_append_bytes(&path, at, 1);
    }
    free(host);
    return text_release(&path);
}

/* A slip such as `-o analysis.R` must not cost anyone a file. */
static struct error *check_replaceable(const char *path)
{
    struct file_status status;
    if (!file_status(path, &status))
        return NULL;
    if (status.kind == FILE_FOLDER)
        return error_failure("cannot write %s: it is a folder", path);
    if (status.kind != FILE_REGULAR)
        return error_failure("cannot write %s: it is not a regular file", path);
    errno = 0;
    if (status.size > 0 && !profile_has_signature(path))
        return error_failure("will not replace %s: %s", path,
                             errno == ETXTBSY ? os_explain(errno) : "it is not a mixprof profile");
    if (!file_is_writable(path))
        return error_failure("cannot write %s: %s", path, os_explain(errno));
    return NULL;
}

struct error *output_check_replaceable(const char *path)
{
    char *old_path = output_old_path(path);
    struct error *error =
        FIRST_OF(check_replaceable(path), (path_exists(path) ? check_replaceable(old_path) : NULL));
    free(old_path);
    return error;
}

void remove_journal(const char *path)
{
    char *journal = heap_format("%s" JOURNAL_SUFFIX, path);
    file_remove(journal);
    free(journal);
}

/* The first of profile.unfinished.mixprof, profile.unfinished-2.mixprof... that is free. */
static char *find_unfinished_path(const char *path)
{
    for (int number = 1; number <= UNFINISHED_LIMIT; number++) {
        char *word = number > 1 ? heap_format("unfinished-%d", number) : heap_string("unfinished");
        char *candidate = path_with_word(path, word);
        free(word);
        if (!path_is_taken(candidate))
            return candidate;
        free(candidate);
    }
    errno = EEXIST;
    return NULL;
}

/* The file is the only record of a run that was killed. Its journal goes with it, to undo a commit
 * that was cut off. */
static bool set_aside(const char *path, const char *partial_path, char **remark)
{
    char *kept = find_unfinished_path(path);
    if (!kept)
        return false;
    char *journal = heap_format("%s" JOURNAL_SUFFIX, partial_path);
    char *kept_journal = heap_format("%s" JOURNAL_SUFFIX, kept);
    bool is_kept =
        (file_rename(journal, kept_journal) || errno == ENOENT) && file_rename(partial_path, kept);
    if (is_kept && !*remark)
        *remark = heap_format("%s was left by a run that did not finish; it is now %s",
                              partial_path, kept);
    free(kept_journal);
    free(journal);
    free(kept);
    return is_kept;
}

int claim_partial(const char *path, char **remark)
{
    char *partial_path = heap_format("%s" PARTIAL_SUFFIX, path);
    int fd = -1;
    for (int i = 0; i < CLAIM_TRIES && (fd = file_open_locked(partial_path)) >= 0; i++) {
        /* The run that held the lock may have renamed the file just before letting go. */
        struct file_status status;
        bool is_named = file_has_path(fd, partial_path) && descriptor_status(fd, &status);
        if (is_named && status.size == 0) {
            remove_journal(partial_path);
            break;
        }
        bool has_failed = is_named && !set_aside(path, partial_path, remark);
        close(fd);
        fd = -1;
        if (has_failed)
            break;
        errno = EBUSY;
    }
    free(partial_path);
    return fd;
}
