#include "profile/output.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/heap.h"
#include "os/os.h"
#include "profile/profile.h"

#define RETRY_INTERVAL_NS (500 * NS_PER_MS)

enum {
    LAST_COMMIT_TRIES = 10,
    /* Copying for readers takes at most one part in this of the time. */
    COPY_REST_FACTOR = 10,
};

/* Windows may not rename or delete a file while SQLite has it open. */
static void close_writer(struct output *output)
{
    if (output->writer)
        writer_destroy(output->writer);
    output->writer = NULL;
}

static void release(struct output *output)
{
    close(output->file);
    close(output->folder);
    char *strings[] = {output->remark, output->given_path, output->given_folder,
                       output->partial_path, output->failure};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        free(strings[i]);
    *output = (struct output){.folder = -1, .file = -1};
}

static char *path_in(const struct output *output, const char *folder, const char *suffix)
{
    return heap_format("%s/%s%s", folder, path_base(output->given_path), suffix);
}

static struct error *explain_claim(const char *path, int cause)
{
    if (cause == EBUSY)
        return error_failure("another mixprof is writing %s; choose another name with -o", path);
    return error_failure("cannot write %s: %s", path,
                         cause == ENOENT ? "there is no such folder" : os_explain(cause));
}

struct error *output_claim(struct output *output, const char *path)
{
    path = path_from_user(path);
    *output = (struct output){.given_path = heap_string(path), .folder = -1, .file = -1};
    struct error *error =
        path[0] ? output_check_replaceable(path) : error_usage("-o needs a file name");
    char *folder = heap_format("%.*s.", (int)(path_base(path) - path), path);
    if (!error && ((output->folder = folder_open(folder)) < 0 ||
                   !(output->given_folder = path_real(folder)) ||
                   (output->file = claim_partial(path, &output->remark)) < 0))
        error = explain_claim(path, errno);
    free(folder);
    if (!error) {
        output->partial_path = path_in(output, output->given_folder, PARTIAL_SUFFIX);
        error = writer_create(output->partial_path, &output->writer);
    }
    if (error)
        output_discard(output);
    return error;
}

static bool fail(struct output *output, const char *cause)
{
    char *failure = heap_string(cause);
    free(output->failure);
    output->failure = failure;
    return false;
}

/* Deletes the file wherever its folder is now, unless it has been given another name. */
static void remove_partial(const struct output *output)
{
    char *folder = path_of_descriptor(output->folder);
    char *path = path_in(output, FIRST_OF(folder, output->given_folder), PARTIAL_SUFFIX);
    if (folder && file_has_path(output->file, path)) {
        remove_journal(path);
        file_remove(path);
    }
    free(path);
    free(folder);
}

/* Has the writer go on in `fd`, which is the file at `partial_path`. */
static bool switch_to(struct output *output, const char *folder, const char *partial_path, int fd)
{
    if (!writer_reopen(output->writer, partial_path))
        return fail(output, writer_failure(output->writer));
    if (!file_has_path(output->file, partial_path)) {
        remove_partial(output);
        descriptor_replace(output->file, fd);
    }
    close(output->folder);
    output->folder = folder_open(folder);
    free(output->partial_path);
    output->partial_path = heap_string(partial_path);
    return true;
}

/* Puts a copy at `partial_path`, in one step, and goes on in that. */
static bool replace_with_copy(struct output *output, const char *folder, const char *partial_path)
{
    char *copy_path = heap_format("%s-copy", partial_path);
    int copy = file_open_locked(copy_path);
    bool is_done = (copy >= 0 && descriptor_empty(copy)) || fail(output, os_explain(errno));
    is_done = is_done && (writer_copy(output->writer, copy_path) ||
                          fail(output, writer_failure(output->writer)));
    if (is_done)
        remove_journal(partial_path);
    is_done = is_done && (file_rename(copy_path, partial_path) || fail(output, os_explain(errno)));
    if (!is_done && copy >= 0)
        file_remove(copy_path);
    is_done = is_done && switch_to(output, folder, partial_path, copy);
    close(copy);
    free(copy_path);
    return is_done;
}

/* Makes sure that the writer's file is OUT.partial in `folder`. */
static bool settle_in(struct output *output, const char *folder)
{
    char *path = path_in(output, folder, "");
    char *partial_path = path_in(output, folder, PARTIAL_SUFFIX);
    bool is_done;
    if (file_has_path(output->file, partial_path)) {
        is_done = string_equals(partial_path, output->partial_path) ||
                  switch_to(output, folder, partial_path, output->file);
    } else {
        int claim = claim_partial(path, &output->remark);
        is_done = claim >= 0
                      ? replace_with_copy(output, folder, partial_path)
                      : fail(output, errno == ENOENT ? "its folder is gone" : os_explain(errno));
        if (!is_done && file_has_path(claim, partial_path))
            file_remove(partial_path);
        close(claim);
    }
    free(partial_path);
    free(path);
    return is_done;
}

static bool commit_in(struct output *output, const char *folder, bool is_urgent)
{
    if (!settle_in(output, folder))
        return false;
    uint64_t start = clock_now();
    if (!writer_commit(output->writer) && writer_is_blocked(output->writer) &&
        (is_urgent || start >= output->next_copy_time)) {
        char *partial_path = heap_string(output->partial_path);
        bool is_copied = replace_with_copy(output, folder, partial_path);
        free(partial_path);
        output->next_copy_time = start + COPY_REST_FACTOR * (clock_now() - start);
        if (!is_copied)
            return false;
        writer_commit(output->writer);
    }
    if (writer_failure(output->writer))
        return fail(output, writer_failure(output->writer));
    free(output->failure);
    output->failure = NULL;
    return output->has_committed = true;
}

/* The folder that was named, if there is one of that name; otherwise where it has gone. */
static char *find_folder(const struct output *output)
{
    char *moved = path_is_folder(output->given_folder) ? NULL : path_of_descriptor(output->folder);
    return FIRST_OF(moved, heap_string(output->given_folder));
}

bool output_commit(struct output *output, bool is_urgent)
{
    char *folder = find_folder(output);
    bool is_saved = commit_in(output, folder, is_urgent);
    free(folder);
    return is_saved;
}

static bool commit_patiently(struct output *output)
{
    for (int i = 1; !output_commit(output, true); i++) {
        if (i == LAST_COMMIT_TRIES || string_equals(output->failure, os_explain(EFBIG)))
            return false;
        clock_sleep(RETRY_INTERVAL_NS);
    }
    return true;
}

/* The original stays until the copy is whole. The folder is private, since a profile holds source
 * code. */
static bool commit_elsewhere(struct output *output)
{
    struct output original = *output;
    original.file = descriptor_copy(output->file);
    bool is_saved = false;
    char *folder = original.file >= 0 ? folder_make_temporary() : NULL;
    if (folder) {
        output->folder = -1;
        is_saved = commit_in(output, folder, true);
        remove_partial(is_saved ? &original : output);
        close(is_saved ? original.folder : output->folder);
        if (!is_saved) {
            output->folder = original.folder;
            descriptor_replace(output->file, original.file);
            folder_remove(folder);
        }
    }
    close(original.file);
    free(folder);
    return is_saved;
}

/* Gives the committed file its name. `*saved_path` is where it is afterwards. */
static struct error *rename_partial(const struct output *output, char **saved_path)
{
    const char *partial_path = output->partial_path;
    char *path =
        heap_format("%.*s", (int)(strlen(partial_path) - strlen(PARTIAL_SUFFIX)), partial_path);
    char *old_path = output_old_path(path);
    /* The program may have made a file of that name meanwhile. */
    struct error *error = output_check_replaceable(path);
    if (!error && ((profile_has_signature(path) && !file_rename(path, old_path)) ||
                   !file_rename(partial_path, path)))
        error = error_failure("cannot replace %s: %s", output->given_path, os_explain(errno));
    *saved_path = heap_string(error                                             ? partial_path
                              : file_has_path(output->file, output->given_path) ? output->given_path
                                                                                : path);
    free(old_path);
    free(path);
    return error;
}

struct error *output_publish(struct output *output, struct output_result *result)
{
    *result = (struct output_result){.is_whole = commit_patiently(output)};
    struct error *error = NULL;
    if (!result->is_whole) {
        error = error_failure("cannot write %s: %s", output->given_path, output->failure);
        result->is_whole = commit_elsewhere(output);
    }
    close_writer(output);
    if (result->is_whole) {
        struct error *refusal = rename_partial(output, &result->path);
        error_destroy(error ? refusal : NULL);
        error = FIRST_OF(error, refusal);
        if (!error && !string_equals(result->path, output->given_path))
            error = error_failure("the folder of %s was moved", output->given_path);
    } else if (output->has_committed) {
        result->path = path_of_descriptor(output->file);
    } else {
        remove_partial(output);
    }
    result->file = output->file;
    output->file = -1;
    release(output);
    return error;
}

void output_discard(struct output *output)
{
    close_writer(output);
    if (output->file >= 0)
        remove_partial(output);
    release(output);
}

struct error *output_finish(struct output *output, struct error *error)
{
    char *path = NULL;
    if (!error && !output_commit(output, true))
        error = error_failure("cannot write %s: %s", output->given_path, output->failure);
    close_writer(output);
    error = FIRST_OF(error, rename_partial(output, &path));
    free(path);
    output_discard(output);
    return error;
}
