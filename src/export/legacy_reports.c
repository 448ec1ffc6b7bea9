#include "export/legacy_reports.h"

#include <inttypes.h>

#include "export/folded.h"
#include "export/sequence.h"
#include "report/rows.h"
#include "report/source_lines.h"

enum { LINES_AFTER = 5, OPROFILE_NAME_WIDTH = 24 };

static uint64_t samples_in(const struct call_tree *tree, uint64_t amount)
{
    uint64_t period = metric_is_memory(tree->metric) ? 1 : tree->profile->runs[1].period_ns;
    period = FIRST_OF(period, MAX(tree->total.amount / MAX(tree->total.samples, 1), 1));
    return (amount + period / 2) / period;
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

static void append_line(struct text *out, const char *text)
{
    text_append_printable(out, text);
    text_append(out, "\n");
}

static void append_total(struct text *out, const struct call_tree *tree)
{
    text_format(out, "Total: %" PRIu64 " samples\n", samples_in(tree, tree->total.amount));
}

static const struct named_function *function_of(const struct call_tree *tree, const struct row *row)
{
    return &tree->index->functions.items[row->function];
}

void old_pprof_text(struct text *out, const struct call_tree *tree, bool by_line,
                    bool is_cumulative)
{
    struct rows rows;
    rows_init(&rows, tree, by_line ? BY_LINE : BY_FUNCTION,
              is_cumulative ? ORDER_TOTAL : ORDER_SELF);
    uint64_t whole = tree->total.amount;
    uint64_t running = 0;
    append_total(out, tree);
    vector_each (row, &rows.list) {
        running += row->self.amount;
        if (samples_in(tree, row->total.amount) == 0)
            continue;
        text_format(out, "%8" PRIu64 " %5.1f%% %5.1f%% %8" PRIu64 " %5.1f%% ",
                    samples_in(tree, row->self.amount), percent(row->self.amount, whole),
                    percent(running, whole), samples_in(tree, row->total.amount),
                    percent(row->total.amount, whole));
        text_append_printable(out, function_of(tree, row)->distinct_name);
        if (by_line) {
            text_append(out, " ");
            text_append_printable(out, FIRST_OF(tree->profile->sources[row->source].path, "??"));
            text_format(out, ":%u", row->line);
        }
        text_append(out, "\n");
    }
    rows_deinit(&rows);
}

static int compare_places(const void *first, const void *second)
{
    const struct row *a = first;
    const struct row *b = second;
    return FIRST_OF(COMPARE(a->source, b->source), COMPARE(a->line, b->line));
}

static void append_count(struct text *out, uint64_t count)
{
    if (count > 0)
        text_format(out, "%6" PRIu64 " ", count);
    else
        text_format(out, "%6s ", ".");
}

/* `lines` are in order of place. Those in the function's own file are shown. */
static void list_routine(struct text *out, struct source_lines *sources, const struct row *routine,
                         const struct rows *lines)
{
    const struct call_tree *tree = lines->tree;
    VECTOR(const struct row *) own = {0};
    uint32_t source = routine->source;
    uint64_t flat = 0;
    vector_each (row, &lines->list) {
        source = source == 0 && row->function == routine->function ? row->source : source;
        if (row->function != routine->function || row->source != source || row->line == 0)
            continue;
        vector_push(&own, row);
        flat += row->self.amount;
    }
    text_append(out, "ROUTINE ====================== ");
    text_append_printable(out, function_of(tree, routine)->distinct_name);
    text_append(out, " in ");
    append_line(out, FIRST_OF(tree->profile->sources[source].path, "??"));
    text_format(out, "%6" PRIu64 " %6" PRIu64 " Total samples (flat / cumulative)\n",
                samples_in(tree, own.count ? flat : routine->self.amount),
                samples_in(tree, routine->total.amount));

    const string_vector *text = &source_file(sources, source)->lines;
    uint64_t line = own.count ? MIN(own.items[0]->line, FIRST_OF(routine->line, UINT32_MAX)) : 0;
    uint64_t last =
        own.count ? MIN((uint64_t)(*vector_last(&own))->line + LINES_AFTER, text->count) : 0;
    for (size_t next = 0; next < own.count || (own.count && line <= last); line++) {
        line = line > text->count ? own.items[next]->line : line;
        const struct row *row = next < own.count && own.items[next]->line == line
                                    ? own.items[next++]
                                    : &(struct row){0};
        append_count(out, samples_in(tree, row->self.amount));
        append_count(out, samples_in(tree, row->total.amount));
        text_format(out, "%4" PRIu64 ": ", line);
        append_line(out, line <= text->count ? text->items[line - 1] : "");
    }
    vector_deinit(&own);
}

void old_pprof_list(struct text *out, const struct call_tree *tree)
{
    struct rows functions;
    struct rows lines;
    struct source_lines sources = {tree};
    rows_init(&functions, tree, BY_FUNCTION, ORDER_TOTAL);
    rows_init(&lines, tree, BY_LINE, ORDER_TOTAL);
    vector_sort(&lines.list, compare_places);
    append_total(out, tree);
    vector_each (row, &functions.list)
        if (tree->totals->matches.functions[row->function] & FILTER_BIT(FILTER_FUNCTION))
            list_routine(out, &sources, row, &lines);
    source_lines_deinit(&sources);
    rows_deinit(&functions);
    rows_deinit(&lines);
}

/* Rounding the running sum keeps the total. */
void old_pprof_collapsed(struct text *out, const struct call_tree *tree)
{
    id_vector path = {0};
    struct text stack = {0};
    uint64_t running = 0;
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        uint64_t before = samples_in(tree, running);
        uint64_t count = samples_in(tree, running += tree->nodes.items[node].self.amount) - before;
        if (count == 0)
            continue;
        text_truncate(&stack, 0);
        for (sequence_path(tree, node, &path); path.count > 0;)
            folded_append(&stack, call_tree_function(tree, path.items[--path.count]));
        text_format(out, "%s %" PRIu64 "\n", text_string(&stack), count);
    }
    vector_deinit(&path);
    text_deinit(&stack);
}

static uint64_t sum_self(const struct rows *rows)
{
    uint64_t sum = 0;
    vector_each (row, &rows->list)
        sum += row->self.amount;
    return sum;
}

static void append_image(struct text *out, const struct call_tree *tree,
                         const struct named_function *function)
{
    size_t start = out->count;
    text_append_printable(out, FIRST_OF(function->library, tree->index->r_library, "R"));
    text_repeat(out, ' ',
                1 + OPROFILE_NAME_WIDTH - MIN(text_width(out->items + start), OPROFILE_NAME_WIDTH));
}

void old_opreport(struct text *out, const struct call_tree *tree, bool by_symbol)
{
    struct rows rows;
    rows_init(&rows, tree, by_symbol ? BY_FUNCTION : BY_LIBRARY, ORDER_SELF);
    uint64_t whole = sum_self(&rows);
    bool shows_image = tree->selection->filters[FILTER_LIBRARY].count != 1;
    text_append(out, "Profiling through timer interrupt\n");
    if (by_symbol)
        text_format(out, "samples  %%        %ssymbol name\n",
                    shows_image ? "image name               " : "");
    else
        text_append(out, "  samples|      %|\n------------------\n");
    vector_each (row, &rows.list) {
        uint64_t count = samples_in(tree, row->self.amount);
        if (count == 0)
            continue;
        if (by_symbol)
            text_format(out, "%-8" PRIu64 " %8.4f ", count, percent(row->self.amount, whole));
        else
            text_format(out, "%9" PRIu64 " %7.4f ", count, percent(row->self.amount, whole));
        if (by_symbol && shows_image)
            append_image(out, tree, function_of(tree, row));
        append_line(out, by_symbol ? function_of(tree, row)->distinct_name : row->name);
    }
    rows_deinit(&rows);
}

/* `first` to `end` are one file's rows, in order. */
static void annotate_file(struct text *out, struct source_lines *sources, const struct row *first,
                          const struct row *end, uint64_t whole)
{
    const struct call_tree *tree = sources->tree;
    const string_vector *text = &source_file(sources, first->source)->lines;
    uint64_t sum = 0;
    for (const struct row *row = first; row < end; row++)
        sum += row->self.amount;
    if (samples_in(tree, sum) == 0)
        return;
    text_append(out, "/*\n * Total samples for file : \"");
    text_append_printable(out, FIRST_OF(tree->profile->sources[first->source].path, ""));
    text_format(out, "\"\n *\n * %6" PRIu64 " %7.4f\n */\n\n", samples_in(tree, sum),
                percent(sum, whole));
    bool is_shown = !tree->profile->sources[first->source].is_foreign;
    for (size_t line = 1; is_shown && line <= text->count; line++) {
        uint64_t amount = 0;
        for (; first < end && first->line <= line; first++)
            amount += first->line == line ? first->self.amount : 0;
        if (samples_in(tree, amount) > 0)
            text_format(out, "%6" PRIu64 " %7.4f :", samples_in(tree, amount),
                        percent(amount, whole));
        else
            text_format(out, "%14s :", "");
        append_line(out, text->items[line - 1]);
    }
    text_append(out, "\n");
}

void old_opannotate(struct text *out, const struct call_tree *tree)
{
    struct rows rows;
    struct source_lines sources = {tree};
    rows_init(&rows, tree, BY_LINE_ALONE, ORDER_SELF);
    vector_sort(&rows.list, compare_places);
    uint64_t whole = sum_self(&rows);
    for (size_t first = 0, end = 0; first < rows.list.count; first = end) {
        while (end < rows.list.count &&
               rows.list.items[end].source == rows.list.items[first].source)
            end++;
        if (rows.list.items[first].source != 0)
            annotate_file(out, &sources, rows.list.items + first, rows.list.items + end, whole);
    }
    source_lines_deinit(&sources);
    rows_deinit(&rows);
}
