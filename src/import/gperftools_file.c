#include "import/gperftools_file.h"

#include <inttypes.h>
#include <limits.h>

#include "base/clock.h"

enum { WORD = sizeof(uint64_t), HEADER_WORDS = 3, MAPPING_FIELDS = 3 };

/* Sums of nanoseconds must not overflow. */
#define LONGEST_PERIOD_US UINT64_C(60000000)
#define LONGEST_RUN_NS (UINT64_C(1) << 58)

/* Other readers pass over a line that they do not know. */
#define COMPANION "mixprof-companion="

static bool is_narrow(struct cursor start)
{
    return cursor_unsigned(&start, WORD) == (uint64_t)HEADER_WORDS << 32;
}

bool gperftools_is_file(struct cursor start)
{
    if (is_narrow(start))
        return true;
    uint64_t first = cursor_unsigned(&start, WORD);
    return first == 0 && cursor_unsigned(&start, WORD) == HEADER_WORDS;
}

static size_t position(const struct cursor *input, const void *file)
{
    return (size_t)(input->at - (const unsigned char *)file);
}

static struct error *parse_header(struct cursor *input, const void *file, const char *name,
                                  struct gperftools_run *run)
{
    size_t start = position(input, file);
    if (is_narrow(*input))
        return error_failure(
            "%s is gperftools' profile of a 32-bit program, which mixprof cannot read", name);
    bool is_header = gperftools_is_file(*input);
    uint64_t words[2 + HEADER_WORDS];
    if (!cursor_copy(input, words, sizeof words) && is_header)
        return NULL;
    if (!is_header || words[2] != 0 || words[3] == 0 || words[3] > LONGEST_PERIOD_US)
        return error_failure("%s is damaged at byte %zu: that is no header of gperftools'", name,
                             start);
    run->period_ns = words[3] * NS_PER_US;
    return NULL;
}

static struct error *parse_records(struct cursor *input, const void *file, const char *name,
                                   struct gperftools_run *run)
{
    for (;;) {
        size_t start = position(input, file);
        struct gperftools_record record = {cursor_unsigned(input, WORD), run->addresses.count};
        record.depth = cursor_unsigned(input, WORD);
        if (record.depth > GPERFTOOLS_DEPTH_LIMIT)
            return error_failure(
                "%s is damaged at byte %zu: a stack has %zu frames, and the limit is %d", name,
                start, record.depth, GPERFTOOLS_DEPTH_LIMIT);
        struct cursor addresses =
            cursor_over(cursor_take(input, record.depth * WORD), record.depth * WORD);
        if (input->failed)
            return error_failure(
                "%s is cut short at byte %zu, before its list of libraries: the program "
                "was killed, or has not stopped profiling",
                name, position(input, file));
        if (record.count == 0 && record.depth == 1 && cursor_unsigned(&addresses, WORD) == 0)
            return NULL;
        if (record.count == 0 || record.depth == 0 ||
            record.count > LONGEST_RUN_NS / run->period_ns - run->total)
            return error_failure("%s is damaged at byte %zu: a stack of %zu frames has %" PRIu64
                                 " samples",
                                 name, start, record.depth, record.count);
        while (cursor_left(&addresses) > 0)
            vector_push(&run->addresses, cursor_unsigned(&addresses, WORD));
        vector_push(&run->records, record);
        run->total += record.count;
    }
}

static char *skip_field(char *at)
{
    at += strcspn(at, " \t");
    return at + strspn(at, " \t");
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static void parse_mapping(char *line, const char *build, struct gperftools_run *run)
{
    char *rest;
    struct gperftools_mapping mapping = {strtoull(line, &rest, 16)};
    if (*rest != '-')
        return;
    mapping.end = strtoull(rest + 1, &rest, 16);
    const char *permissions = skip_field(rest);
    rest = skip_field(skip_field(rest));
    mapping.offset = strtoull(rest, NULL, 16);
    for (int i = 0; i < MAPPING_FIELDS; i++)
        rest = skip_field(rest);
    if (!rest[0] || permissions[2] != 'x' || mapping.end <= mapping.start)
        return;
    bool is_built = build && string_starts_with(rest, "$build");
    mapping.path = arena_format(&run->paths, "%s%s", is_built ? build : "",
                                rest + is_built * strlen("$build"));
    vector_push(&run->mappings, mapping);
}

/* The text ends where the header of another run starts, with its zeros. */
static void parse_text(struct cursor *input, struct gperftools_run *run)
{
    size_t size = strnlen((const char *)input->at, cursor_left(input));
    char *rest = arena_copy(&run->paths, cursor_take(input, size), size);
    const char *build = NULL;
    for (char *line; (line = string_split(&rest, "\r\n"));) {
        line += strspn(line, " \t");
        if (string_starts_with(line, "build=") && strlen(line) < PATH_MAX)
            build = line + strlen("build=");
        run->has_companion |= string_starts_with(line, COMPANION);
        run->counts_waits |= string_equals(line, COMPANION "wall");
        parse_mapping(line, build, run);
    }
}

struct error *gperftools_parse(struct cursor *input, const void *file, const char *name,
                               struct gperftools_run *run)
{
    *run = (struct gperftools_run){0};
    struct error *error =
        FIRST_OF(parse_header(input, file, name, run), parse_records(input, file, name, run));
    if (!error)
        parse_text(input, run);
    return error;
}

void gperftools_format(struct text *out, const struct gperftools_run *run)
{
    const uint64_t header[] = {0, HEADER_WORDS, 0, run->period_ns / NS_PER_US, 0};
    const uint64_t trailer[] = {0, 1, 0};
    text_append_bytes(out, header, sizeof header);
    vector_each (record, &run->records) {
        const uint64_t counts[] = {record->count, record->depth};
        text_append_bytes(out, counts, sizeof counts);
        text_append_bytes(out, run->addresses.items + record->first, record->depth * WORD);
    }
    text_append_bytes(out, trailer, sizeof trailer);
    vector_each (mapping, &run->mappings)
        if (!strpbrk(mapping->path, "\r\n"))
            text_format(out, "%08" PRIx64 "-%08" PRIx64 " r-xp %08" PRIx64 " 00:00 0 %s\n",
                        mapping->start, mapping->end, mapping->offset, mapping->path);
    if (run->has_companion)
        text_format(out, COMPANION "%s\n", run->counts_waits ? "wall" : "cpu");
}

void gperftools_deinit(struct gperftools_run *run)
{
    vector_deinit(&run->records);
    vector_deinit(&run->addresses);
    vector_deinit(&run->mappings);
    arena_deinit(&run->paths);
}
