/* Profiles written from a line of text for each stack. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "export/folded.h"
#include "profile/writer.h"
#include "testing.h"

struct sketch {
    char path[32];
    struct writer *writer;
    struct profile *profile;
    struct selection selection;
    struct sample_totals totals;
    struct call_tree *tree;
    uint64_t time_ns;
};

/* It has one process, with its main thread as thread 1. */
static inline void sketch_init(struct sketch *sketch)
{
    *sketch = (struct sketch){"/tmp/mixprof-sketch-XXXXXX"};
    close(mkstemp(sketch->path));
    assert_null(writer_create(sketch->path, &sketch->writer));
    writer_add(sketch->writer, TABLE_RUN,
               &(struct run){"sketch.R", .is_finished = true, .tick_hz = 250});
    writer_add(sketch->writer, TABLE_PROCESS, &(struct process){1, 10, 1, "R", true, true});
    writer_add(sketch->writer, TABLE_THREAD, &(struct thread){1, 10, "R", .is_main = true});
}

/* A frame is f or package::f (R), +f (a builtin), library!f (native), ^N (a promise whose writer is
 * N closures away), or the name of a marker. */
static inline struct frame sketch_frame(struct sketch *sketch, char *word)
{
    static const char *const markers[] = {
        [FRAME_TOP_LEVEL] = "top", [FRAME_TRUNCATED] = "cut", [FRAME_WAITING] = "waiting"};
    for (enum frame_kind kind = 0; kind < COUNT_OF(markers); kind++)
        if (markers[kind] && string_equals(word, markers[kind]))
            return (struct frame){kind};
    if (word[0] == '^')
        return (struct frame){FRAME_PROMISE, .distance = (uint32_t)(word[1] - '0')};
    struct function function = {FUNCTION_R, word};
    char *mark = FIRST_OF(strchr(word, '!'), strstr(word, "::"));
    if (word[0] == '+') {
        function = (struct function){FUNCTION_BUILTIN, word + 1, .package = "base"};
    } else if (mark && *mark == ':') {
        function = (struct function){FUNCTION_R, mark + 2, .package = word};
        *mark = '\0';
    } else if (mark) {
        *mark = '\0';
        struct library library = {word, .is_r = string_equals(word, "libR.so")};
        function = (struct function){
            FUNCTION_NATIVE, mark + 1,
            .library = writer_intern(sketch->writer, TABLE_LIBRARY, &library),
            .role = string_equals(mark + 1, "collect") ? ROLE_COLLECTOR : ROLE_NONE};
    }
    return (struct frame){FRAME_CALL, writer_intern(sketch->writer, TABLE_FUNCTION, &function)};
}

/* `frames` are outermost first, with spaces between. */
static inline uint32_t sketch_stack(struct sketch *sketch, const char *frames)
{
    char *words = heap_string(frames);
    uint32_t stack = 0;
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        struct frame frame = sketch_frame(sketch, word);
        struct stack node = {stack, writer_intern(sketch->writer, TABLE_FRAME, &frame)};
        stack = writer_intern(sketch->writer, TABLE_STACK, &node);
    }
    free(words);
    return stack;
}

/* Adds a millisecond to the main thread. */
static inline void sketch_sample(struct sketch *sketch, const char *frames)
{
    struct sample sample = {sketch->time_ns += NS_PER_MS, 1, sketch_stack(sketch, frames),
                            NS_PER_MS};
    writer_add(sketch->writer, TABLE_SAMPLE, &sample);
}

static inline struct call_tree *sketch_view(struct sketch *sketch, enum call_tree_detail detail)
{
    assert_true(writer_commit(sketch->writer));
    writer_destroy(sketch->writer);
    assert_null(profile_open(sketch->path, &sketch->profile));
    assert_null(sample_totals_init(&sketch->totals, sketch->profile, &sketch->selection));
    return sketch->tree = call_tree_create(&sketch->totals, detail);
}

static inline void sketch_deinit(struct sketch *sketch)
{
    call_tree_destroy(sketch->tree);
    sample_totals_deinit(&sketch->totals);
    profile_close(sketch->profile);
    selection_deinit(&sketch->selection);
    unlink(sketch->path);
}

/* Checks the folded stacks, and ends the sketch. */
static inline void sketch_expect(struct sketch *sketch, const char *expected)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    folded_write(out, FIRST_OF(sketch->tree, sketch_view(sketch, TREE_FUNCTIONS)));
    fclose(out);
    assert_string_equal(text, expected);
    free(text);
    sketch_deinit(sketch);
}
