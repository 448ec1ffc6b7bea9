#include "report/counted.h"

/* A time from fewer samples is likely to be off by a third. */
enum { FIRM_SAMPLES = 10, SUMMARY_ROWS = 4 };

const char *counted_calls(struct terminal_text *screen, struct function_calls calls)
{
    if (calls.count > 0)
        return arena_format(&screen->scratch, "%s%s", format_number(screen, calls.count),
                            calls.obstacle ? "+" : "");
    if (calls.obstacle == OBSTACLE_NONE)
        return "";
    return calls.obstacle == OBSTACLE_INLINED ? "inlined" : "not counted";
}

const char *counted_time(struct terminal_text *screen, const struct call_tree *tree,
                         const struct row *row)
{
    double ns = row_ns_per_call(tree, row);
    return ns > 0 ? arena_format(&screen->scratch, "%s%s",
                                 row->total.samples < FIRM_SAMPLES ? "~" : "",
                                 format_short_duration(screen, ns))
                  : "";
}

const char *counted_explain(enum obstacle obstacle)
{
    static const char *const reasons[OBSTACLE_COUNT] = {
        [OBSTACLE_INLINED] = ("A call that the compiler has inlined leaves nothing to count; "
                              "-fno-inline keeps them all."),
        [OBSTACLE_SHORT] = "The code is too short to patch.",
        [OBSTACLE_JUMPED_TO] = "The code jumps back to its first bytes, so it cannot be patched.",
        [OBSTACLE_UNUSUAL] = "The code starts in a way that cannot be patched safely.",
        [OBSTACLE_DOUBTFUL] = "The code has no name, and may be a part of another function.",
        [OBSTACLE_HOOKED] = "The memory hooks have its entry; count it without them.",
    };
    return reasons[obstacle];
}

/* "f", "f and g" or "f and 3 others". */
struct mention {
    const char *names[2];
    size_t count;
};

static void mention_add(struct mention *mention, const char *name)
{
    if (mention->count < COUNT_OF(mention->names))
        mention->names[mention->count] = name;
    mention->count++;
}

static void write_note(struct terminal_text *screen, const struct mention *mention,
                       const char *sentence)
{
    const char *others =
        mention->count == 2 ? mention->names[1] : format_count(screen, mention->count - 1, "other");
    if (mention->count > 0)
        print_hanging(screen, "- ",
                      arena_format(&screen->scratch, "%s%s%s: %c%s", mention->names[0],
                                   mention->count > 1 ? " and " : "",
                                   mention->count > 1 ? others : "", sentence[0] | ' ',
                                   sentence + 1));
}

void counted_write_notes(struct terminal_text *screen, const struct rows *rows, size_t count)
{
    struct mention mentions[OBSTACLE_COUNT] = {0};
    struct mention jumpers = {0};
    bool has_calls = false;
    for (size_t i = 0; i < count; i++) {
        const struct row *row = &rows->list.items[i];
        mention_add(&mentions[row->calls.obstacle], row->name);
        if (row->calls.makes_tail_calls && row_ns_per_call(rows->tree, row) > 0)
            mention_add(&jumpers, row->name);
        has_calls |= row->calls.count > 0;
    }
    bool is_cut = has_calls && selection_cuts_functions(rows->tree->selection);
    if (mentions[OBSTACLE_NONE].count < count || jumpers.count > 0 || is_cut)
        print_blank_line(screen);
    for (enum obstacle obstacle = OBSTACLE_NONE + 1; obstacle < OBSTACLE_COUNT; obstacle++)
        write_note(screen, &mentions[obstacle], counted_explain(obstacle));
    write_note(screen, &jumpers,
               "The time of a function that it ends by jumping to, in a tail call, is not in its "
               "total.");
    if (is_cut)
        print_hanging(screen, "- ", "Calls are those of the whole profile, whatever is selected.");
}

void counted_write_summary(struct terminal_text *screen, const struct call_tree *tree)
{
    if (tree->totals->counts.pairs.count == 0)
        return;
    struct rows rows;
    rows_init(&rows, tree, BY_FUNCTION, ORDER_CALLS);
    struct grid grid = {"srr", "  "};
    GRID_ROW(&grid, "Most called", "calls", "per call");
    for (size_t i = 0; i < MIN(rows.list.count, SUMMARY_ROWS); i++) {
        const struct row *row = &rows.list.items[i];
        if (row->calls.count > 0)
            GRID_ROW(&grid, row->name, counted_calls(screen, row->calls),
                     counted_time(screen, tree, row));
    }
    if (grid.cells.count > strlen(grid.layout)) {
        print_blank_line(screen);
        print_grid(screen, &grid);
    }
    vector_deinit(&grid.cells);
    rows_deinit(&rows);
}

struct error *counted_check(const struct sample_totals *totals)
{
    if (totals->counts.were_asked_for)
        return NULL;
    return error_failure("this profile has no counts of calls; make one with mixprof run --count "
                         "PACKAGE, or in R with count = \"PACKAGE\"");
}
