/* An R process as tests/recorded/record.c saved it, ready to be walked. */
#pragma once

#include <stdio.h>
#include <unistd.h>

#include "os/os.h"
#include "sampler/remote_walker.h"
#include "testing.h"

struct recorded_bytes {
    uintptr_t address;
    size_t size;
    unsigned char *bytes;
};

struct recording {
    VECTOR(struct recorded_bytes) ranges;
    struct remote_workspace *workspace;
    struct remote_walker *walker;
};

static inline const void *recording_view(void *source, uintptr_t address, size_t size)
{
    const struct recording *recording = source;
    size_t low = 0;
    for (size_t high = recording->ranges.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(recording->ranges.items[middle].address <= address ? &low : &high) = middle;
    }
    const struct recorded_bytes *range = &recording->ranges.items[low];
    size_t offset = address - range->address;
    return offset <= range->size && size <= range->size - offset ? range->bytes + offset : NULL;
}

static inline void recording_read_line(struct recording *recording, char *line)
{
    struct remote_walker *walker = recording->walker;
    const char *kind = strsep(&line, " ");
    uint64_t numbers[4] = {0};
    for (size_t i = 0; i < (string_equals(kind, "memory") ? 1 : COUNT_OF(numbers)); i++)
        numbers[i] = strtoull(line, &line, 16);
    if (string_equals(kind, "internals")) {
        walker->runtime.internals = (struct r_internals){walker->runtime.internals.layout,
                                                         numbers[0], numbers[1], numbers[2]};
    } else if (string_equals(kind, "export")) {
        walker->runtime.exports[numbers[0]] = numbers[1];
    } else if (string_equals(kind, "stack")) {
        walker->unwinder.bounds = (struct stack_bounds){numbers[0], numbers[1]};
    } else if (string_equals(kind, "frame")) {
        walker->unwinder.frames[walker->unwinder.count++] =
            (struct native_frame){numbers[0], numbers[1], numbers[2], (uint32_t)numbers[3]};
        walker->space.modules.slots[numbers[3]].is_announced = true;
    } else {
        size_t size = strlen(++line) / 2;
        struct recorded_bytes range = {numbers[0], size, heap_array(size, 1)};
        for (size_t i = 0; i < size; i++)
            range.bytes[i] =
                (unsigned char)strtoul((char[]){line[2 * i], line[2 * i + 1], 0}, NULL, 16);
        vector_push(&recording->ranges, range);
    }
}

#define RECORDING_PATH "tests/recorded/" ARCH_NAME "/r-4.%u.txt"
enum { RECORDING_MINOR_LIMIT = 20 };

/* The first version of R from 4.`minor` on that was recorded on this kind of processor, or the
 * limit. Tests run in the repository's root. */
static inline unsigned recording_find(unsigned minor)
{
    for (char path[64]; minor < RECORDING_MINOR_LIMIT; minor++) {
        snprintf(path, sizeof path, RECORDING_PATH, minor);
        if (access(path, R_OK) == 0)
            break;
    }
    return minor;
}

static inline void recording_init(struct recording *recording, unsigned least_minor)
{
    unsigned minor = recording_find(least_minor);
    struct r_internals internals = {0};
    for (size_t i = 0; i < r_layout_count; i++)
        if (r_layouts[i].first_version <= R_VERSION_NUMBER(4, minor))
            internals.layout = r_layouts[i];
    *recording = (struct recording){.workspace = pages_create(sizeof *recording->workspace)};
    recording->walker =
        remote_walker_create(1, &(struct process_map){0}, &internals, recording->workspace);
    recording->walker->space.memory = (struct memory){recording_view, recording};
    recording->walker->unwinder.reached_root = true;

    char *path = heap_format(RECORDING_PATH, minor);
    struct text text = {0};
    assert_true(file_read(path, 1 << 20, &text));
    for (char *rest = text.items, *line; (line = strsep(&rest, "\n")) && line[0];)
        recording_read_line(recording, line);
    text_deinit(&text);
    free(path);
}

static inline bool recording_merge(struct recording *recording, const struct definition_sink *sink)
{
    struct remote_walker *walker = recording->walker;
    return walker_merge(&walker->unwinder, walker->r, sink, &walker->stack);
}

static inline void recording_deinit(struct recording *recording)
{
    vector_each (range, &recording->ranges)
        free(range->bytes);
    vector_deinit(&recording->ranges);
    remote_walker_destroy(recording->walker);
    pages_destroy(recording->workspace, sizeof *recording->workspace);
}
