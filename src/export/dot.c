#include "export/dot.h"

#include <math.h>

#include "report/calls.h"
#include "report/counted.h"
#include "report/hot_spots.h"
#include "report/rows.h"
#include "report/terminal_text.h"

enum { NAME_WIDTH = 32, TITLE_WIDTH = 70, SMALLEST_FONT = 12, LARGEST_FONT = 26 };

/* Inside a quoted string, Graphviz gives a meaning to backslashes and to HTML's entities. */
static void append_quoted(struct text *out, const char *string, size_t width)
{
    struct text printable = {0};
    struct text fitted = {0};
    text_append_printable(&printable, string);
    text_append_fitted(&fitted, text_string(&printable), width);
    for (const char *at = text_string(&fitted); *at; at++)
        if (*at == '&')
            text_append(out, "&amp;");
        else
            text_format(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    text_deinit(&printable);
    text_deinit(&fitted);
}

struct candidate {
    uint32_t function;
    double worth;
};

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first;
    const struct candidate *b = second;
    return FIRST_OF(COMPARE(b->worth, a->worth), COMPARE(a->function, b->function));
}

/* A function earns its place by its own time, or by being the user's, or by being where the user's
 * code enters a library. Mere passages would make the page a ladder. */
static bool *choose(const struct rows *rows, uint64_t least_amount, size_t limit)
{
    const struct call_tree *tree = rows->tree;
    const struct named_function *functions = tree->index->functions.items;
    struct hot_spots spots;
    hot_spots_init(&spots, tree);
    uint64_t *entered_amount = heap_array(tree->index->functions.count, sizeof *entered_amount);
    vector_each (node, &tree->nodes) {
        uint32_t outer = functions[tree->nodes.items[node->parent].frame.function].traits;
        uint32_t own = functions[node->frame.function].traits;
        if (node->parent == 0 || (outer & TRAIT_AUTHORED) ||
            ((own & TRAIT_BLAS) && !(outer & TRAIT_BLAS)))
            entered_amount[node->frame.function] += node->total.amount;
    }
    VECTOR(struct candidate) candidates = {0};
    vector_each (row, &rows->list) {
        uint32_t traits = functions[row->function].traits;
        uint64_t passing_amount = traits & TRAIT_AUTHORED
                                      ? row->total.amount
                                      : MIN(entered_amount[row->function], row->total.amount) / 2;
        double worth =
            (double)MAX(spots.scores[row->function], row->self.amount) +
            (traits & (TRAIT_GLUE | TRAIT_CALLS_NATIVE) ? 0 : (double)passing_amount / 2);
        if (row->total.amount >= MAX(least_amount, 1) && worth >= (double)least_amount / 2)
            vector_push(&candidates, (struct candidate){row->function, worth});
    }
    vector_sort(&candidates, compare_candidates);
    bool *is_kept = heap_array(tree->index->functions.count, sizeof *is_kept);
    for (size_t i = 0; i < candidates.count && (limit == 0 || i < limit); i++)
        is_kept[candidates.items[i].function] = true;
    vector_deinit(&candidates);
    free(entered_amount);
    hot_spots_deinit(&spots);
    return is_kept;
}

/* R is blue and rounded, and native code is orange and square. Both deepen with total time, and the
 * text grows with self time. */
static void write_node(struct text *out, struct terminal_text *screen, const struct call_tree *tree,
                       const struct row *row, uint64_t most_self_amount)
{
    static const struct {
        const char *style;
        double hue;
        double saturation;
    } looks[] = {
        [FUNCTION_R] = {"rounded,filled", 0.58, 0.55},
        [FUNCTION_BUILTIN] = {"rounded,filled,dashed", 0.58, 0.55},
        [FUNCTION_NATIVE] = {"filled", 0.08, 0.75},
        [FUNCTION_RUNTIME] = {"filled,dotted", 0, 0},
    };
    const struct named_function *function = &tree->index->functions.items[row->function];
    const char *home = function_home(tree->profile, function);
    double heat = 0.1 + 0.9 * (double)row->total.amount / (double)tree->total.amount;
    text_format(out, "  f%u [label=\"", row->function);
    append_quoted(out, function->name, NAME_WIDTH);
    text_format(out, "\\n%s%s", function_language(function), home[0] ? ", " : "");
    append_quoted(out, home, NAME_WIDTH / 2 + 4);
    if (row->calls.count > 0)
        text_format(out, "\\n%s call%s", counted_calls(screen, row->calls),
                    row->calls.count == 1 ? "" : "s");
    text_format(out, "\\n%s self, %s total\", tooltip=\"",
                format_percent(screen, row->self.amount, tree->total.amount, 0),
                format_percent(screen, row->total.amount, tree->total.amount, 0));
    append_quoted(out, function->full_name, 1000);
    text_format(out, "\", style=\"%s\", fillcolor=\"%.2f %.2f %.2f\", fontsize=%.0f];\n",
                looks[function->kind].style, looks[function->kind].hue,
                looks[function->kind].saturation * heat,
                function->kind == FUNCTION_RUNTIME ? 0.96 - 0.2 * heat : 1,
                SMALLEST_FONT + (LARGEST_FONT - SMALLEST_FONT) *
                                    sqrt((double)row->self.amount / (double)most_self_amount));
}

/* A slight edge is drawn only if its function would otherwise hang in the air. */
static void write_edges(struct text *out, struct terminal_text *screen,
                        const struct call_tree *tree, const bool *is_kept, uint64_t least_amount)
{
    edges calls = {0};
    calls_find(tree, is_kept, &calls);
    bool *is_reached = heap_array(tree->index->functions.count, sizeof *is_reached);
    vector_each (edge, &calls) {
        if (edge->total < least_amount &&
            (is_reached[edge->callee] || edge->caller == edge->callee))
            continue;
        is_reached[edge->callee] |= edge->caller != edge->callee;
        double share = (double)edge->total / (double)tree->total.amount;
        text_format(
            out, "  f%u -> f%u [label=\" %s%s\", penwidth=%.1f, weight=%.0f, style=%s];\n",
            edge->caller, edge->callee, format_percent(screen, edge->total, tree->total.amount, 0),
            edge->calls ? arena_format(&screen->scratch, "\\n %s",
                                       format_count(screen, edge->calls, "call"))
                        : "",
            0.8 + 5 * share, 1 + 100 * share, edge->direct < edge->total / 2 ? "dashed" : "solid");
    }
    free(is_reached);
    vector_deinit(&calls);
}

void dot_write(struct text *out, const struct call_tree *tree, double least_share, size_t limit)
{
    struct terminal_text screen = {0};
    struct rows rows;
    rows_init(&rows, tree, BY_FUNCTION, ORDER_TOTAL);
    uint64_t least_amount = (uint64_t)(least_share * (double)tree->total.amount);
    bool *is_kept = choose(&rows, least_amount, limit);
    text_append(out, "digraph profile {\n  label=\"");
    append_quoted(out, FIRST_OF(tree->profile->runs[1].command, ""), TITLE_WIDTH);
    text_format(out,
                ": %s\\nR is blue and native code is orange. A dashed arrow skips "
                "functions.\";\n",
                format_measure(&screen, tree->metric, tree->total.amount));
    text_append(out, "  labelloc=t; fontname=Helvetica; ranksep=0.2; nodesep=0.2;\n"
                     "  node [shape=box, fontname=Helvetica, color=gray30, margin=\"0.1,0.04\"];\n"
                     "  edge [fontname=Helvetica, fontsize=11, color=gray40, arrowsize=0.6];\n");
    uint64_t most_self_amount = 1;
    vector_each (row, &rows.list)
        most_self_amount = MAX(most_self_amount, row->self.amount);
    vector_each (row, &rows.list)
        if (is_kept[row->function])
            write_node(out, &screen, tree, row, most_self_amount);
    write_edges(out, &screen, tree, is_kept, least_amount);
    text_append(out, "}\n");
    free(is_kept);
    rows_deinit(&rows);
    terminal_text_deinit(&screen);
}
