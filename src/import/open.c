#include "import/open.h"

#include <errno.h>

#include "import/gperftools.h"
#include "import/rprof.h"
#include "import/rprof_file.h"
#include "os/os.h"
#include "profile/source_path.h"

enum { HEAD_SIZE = 256, SIZE_LIMIT_GB = 2 };

#define SIZE_LIMIT ((size_t)SIZE_LIMIT_GB << 30)

static const struct converter {
    bool (*recognises)(struct cursor start);
    struct error *(*convert)(struct import *import);
} converters[] = {{gperftools_is_file, gperftools_import}, {rprof_is_file, rprof_import}};

/* What people may well try, by its first bytes. */
static const struct other_format {
    const char *start;
    const char *advice;
} other_formats[] = {
    {"\x1f\x8b", "is compressed; if it is an Rprof or gperftools file, unpack it with gunzip"},
    {"\xff\xfe", "is UTF-16 text; save it as UTF-8"},
    {"\xfe\xff", "is UTF-16 text; save it as UTF-8"},
    {"PERFILE2", "is perf's, which mixprof does not read; record the job with mixprof run"},
    {"gmon", "is gprof's, which mixprof does not read; see mixprof run --count"},
    {"heap profile:",
     "is gperftools' heap profile, which mixprof does not read; see mixprof run --memory"},
    {"\177ELF", "is a program, and not a profile"},
};

static size_t read_head(const char *path, char head[HEAD_SIZE], struct file_status *status)
{
    memset(head, 0, HEAD_SIZE);
    bool is_regular = file_status(path, status) && status->kind == FILE_REGULAR;
    ptrdiff_t size = is_regular ? file_read_part(path, 0, head, HEAD_SIZE - 1) : 0;
    return (size_t)MAX(size, 0);
}

/* A gperftools file names libraries, which may have come with it, and their debug information can
 * name any file as a source. */
static struct error *keep_only_code(struct profile **profile)
{
    struct error *error = NULL;
    for (uint32_t i = 1; i <= (*profile)->counts[TABLE_SOURCE] && !error; i++)
        if ((*profile)->sources[i].digest != 0 && !source_path_is_code((*profile)->sources[i].path))
            error = profile_forget_source(*profile, i);
    if (error) {
        profile_close(*profile);
        *profile = NULL;
    }
    return error;
}

static struct error *convert(const struct converter *converter, struct import *import,
                             struct profile **profile)
{
    struct text bytes = {0};
    if (!file_read(import->path, SIZE_LIMIT, &bytes)) {
        struct error *error =
            errno == EFBIG
                ? error_failure("%s is too large: the limit is %d GB", import->path, SIZE_LIMIT_GB)
                : error_failure("cannot read %s: %s", import->path, os_explain(errno));
        text_deinit(&bytes);
        return error;
    }
    import->bytes = cursor_over(text_string(&bytes), bytes.count);
    struct error *error =
        FIRST_OF(writer_create(NULL, &import->writer), converter->convert(import));
    import_end_run(import);
    text_deinit(&bytes);
    if (error && import->writer)
        writer_destroy(import->writer);
    return FIRST_OF(error, writer_read_back(import->writer, import->path, profile),
                    keep_only_code(profile));
}

struct error *import_open(const char *path, struct profile **profile)
{
    char head[HEAD_SIZE];
    struct file_status status;
    size_t size = read_head(path, head, &status);
    if (size == 0 || strncmp(head, "SQLite", MIN(size, strlen("SQLite"))) == 0)
        return profile_open(path, profile);

    for (size_t i = 0; i < COUNT_OF(converters); i++)
        if (converters[i].recognises(cursor_over(head, size)))
            return convert(&converters[i], &(struct import){path, .modified = status.modified},
                           profile);
    for (size_t i = 0; i < COUNT_OF(other_formats); i++)
        if (string_starts_with(head, other_formats[i].start))
            return error_failure("%s %s", path, other_formats[i].advice);
    return error_failure(
        "%s is not a mixprof profile, nor does its first line start an Rprof or gperftools file",
        path);
}

char *import_find_companion(const char *path, bool *counts_waits)
{
    char *companion = heap_format("%s" COMPANION_SUFFIX, path);
    struct text bytes = {0};
    struct gperftools_run run = {0};
    if (profile_has_signature(companion) && file_read(path, SIZE_LIMIT, &bytes)) {
        struct cursor input = cursor_over(text_string(&bytes), bytes.count);
        error_destroy(gperftools_parse(&input, input.at, path, &run));
    }
    bool is_its = run.has_companion;
    *counts_waits = run.counts_waits;
    gperftools_deinit(&run);
    text_deinit(&bytes);
    if (!is_its)
        free(companion);
    return is_its ? companion : NULL;
}
