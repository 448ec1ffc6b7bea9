#include "export/rprof.h"

#include "base/clock.h"
#include "export/sequence.h"
#include "import/rprof_file.h"
#include "report/terminal_text.h"

enum { REPEATED_LINE_LIMIT = 100000 };

struct exporter {
    const struct call_tree *tree;
    string_vector names; /* for each function */
    id_vector files;     /* for each source, its number */
    uint32_t file_count;
    id_vector path;
    rprof_frames frames;
    struct arena arena;
};

/* summaryRprof splits a line at every space, and profvis reads quotes and backslashes as R's. */
static const char *name_of(struct exporter *exporter, uint32_t function)
{
    const char **name = vector_at(&exporter->names, function);
    if (*name)
        return *name;
    struct text plain = {0};
    struct text safe = {0};
    text_append_replacing(&plain, unique_name(&exporter->tree->index->functions.items[function]),
                          '_');
    for (const char *at = text_string(&plain); *at; at++) {
        if (*at == ' ')
            text_append(&safe, NO_BREAK_SPACE);
        else
            text_append_bytes(&safe, *at == '"' ? "'" : *at == '\\' ? "/" : at, 1);
    }
    *name = arena_string(&exporter->arena, text_string(&safe));
    text_deinit(&plain);
    text_deinit(&safe);
    return *name;
}

/* A file is announced before the first sample that has a line in it. */
static void list_frames(struct exporter *exporter, uint32_t leaf, struct text *announcements)
{
    const struct call_tree *tree = exporter->tree;
    sequence_path(tree, leaf, &exporter->path);
    exporter->frames.count = 0;
    vector_each (node, &exporter->path) {
        const struct folded_frame *frame = &tree->nodes.items[*node].frame;
        uint32_t *file = vector_at(&exporter->files, frame->line ? frame->source : 0);
        if (frame->line != 0 && frame->source != 0 && *file == 0)
            rprof_format_file(announcements, *file = ++exporter->file_count,
                              FIRST_OF(tree->profile->sources[frame->source].path, ""));
        bool is_nameless = frame->function == RUNTIME_TOP_LEVEL && exporter->path.count > 1;
        vector_push(&exporter->frames,
                    (struct rprof_frame){is_nameless ? NULL : name_of(exporter, frame->function),
                                         *file, frame->line});
    }
}

/* The format has no weights, so a long wait is one line many times over. The interval grows to keep
 * the file in proportion to the profile. */
static uint64_t choose_interval(const struct call_tree *tree, size_t step_count)
{
    uint64_t line_count = MIN(tree->total.samples, step_count + REPEATED_LINE_LIMIT);
    uint64_t mean_ns = tree->total.amount / MAX(line_count, 1);
    return MAX((mean_ns + NS_PER_MS / 2) / NS_PER_MS, 1) * NS_PER_MS;
}

void rprof_write(FILE *out, const struct call_tree *tree)
{
    step_vector steps = sequence_of(tree, true);
    uint64_t interval_ns = choose_interval(tree, steps.count);
    struct exporter exporter = {tree};
    struct text text = {0};
    rprof_format_header(&text, interval_ns);
    fputs(text_string(&text), out);

    uint64_t owed_ns = interval_ns / 2;
    vector_each (step, &steps) {
        if ((owed_ns += step->sample->amount) < interval_ns)
            continue;
        text_truncate(&text, 0);
        list_frames(&exporter, step->leaf->node, &text);
        fputs(text_string(&text), out);
        text_truncate(&text, 0);
        rprof_format_sample(&text, &exporter.frames);
        for (; owed_ns >= interval_ns && !ferror(out); owed_ns -= interval_ns)
            fputs(text_string(&text), out);
    }
    text_deinit(&text);
    vector_deinit(&steps);
    vector_deinit(&exporter.names);
    vector_deinit(&exporter.files);
    vector_deinit(&exporter.path);
    vector_deinit(&exporter.frames);
    arena_deinit(&exporter.arena);
}
