#include "report/summary.h"

#include "base/clock.h"
#include "report/counted.h"
#include "report/ending.h"
#include "report/findings.h"
#include "report/hot_spots.h"
#include "report/listing.h"
#include "report/memory.h"
#include "report/rows_text.h"
#include "report/warnings.h"

enum {
    SCREEN_LINES = 36,
    MOST_FUNCTIONS = 8,
    FEWEST_FUNCTIONS = 4,
    MOST_LINES = 5,
    FEWEST_LINES = 2,
    PATH_HEAD = 2,
    PATH_LINES = 2,
    SHORTEST_TITLE = 20,
};

const char *summary_subject(struct terminal_text *screen, const struct profile *profile)
{
    uint32_t count = profile->counts[TABLE_RUN];
    const char *command = profile->runs[1].command ?: "";
    return count > 1 ? arena_format(&screen->scratch, "%s of %s",
                                    format_count(screen, count, "run"), command)
                     : command;
}

const char *summary_times(struct terminal_text *screen, const struct call_tree *tree)
{
    const struct profile *profile = tree->profile;
    uint64_t elapsed_ns = 0;
    for (uint32_t i = 1; i <= profile->counts[TABLE_RUN]; i++)
        elapsed_ns += profile->runs[i].elapsed_ns;
    uint64_t cpu_ns = warnings_job_cpu_ns(tree);
    if (elapsed_ns == 0)
        return arena_format(&screen->scratch, "%s sampled", format_duration(screen, cpu_ns));
    return arena_format(&screen->scratch, "%s elapsed, %s CPU (%.1f cores busy)",
                        format_duration(screen, elapsed_ns), format_duration(screen, cpu_ns),
                        (double)cpu_ns / (double)elapsed_ns);
}

static void write_title(struct terminal_text *screen, const struct call_tree *tree)
{
    const char *figures = arena_format(&screen->scratch, ": %s", summary_times(screen, tree));
    struct text command = {0};
    struct text title = {0};
    text_append_printable(&command, summary_subject(screen, tree->profile));
    text_append_fitted(&title, text_string(&command),
                       MAX(screen->width, strlen(figures) + SHORTEST_TITLE) - strlen(figures));
    print_heading(screen, "%s%s", text_string(&title), figures);
    text_deinit(&command);
    text_deinit(&title);
}

static void write_categories(struct terminal_text *screen, const struct call_tree *tree)
{
    struct rows rows;
    rows_init(&rows, tree, BY_CATEGORY, ORDER_SELF);
    string_vector items = {0};
    vector_each (row, &rows.list)
        if ((double)row->self.amount * 200 >= (double)tree->total.amount)
            vector_push(&items, arena_format(&screen->scratch, "%s %s", row->name,
                                             format_percent(screen, row->self.amount,
                                                            tree->total.amount, 0)));
    print_blank_line(screen);
    if (tree->metric != METRIC_CPU)
        print_heading(screen, "%s (%s)", metrics[tree->metric].title,
                      format_amount(screen, tree->metric, tree->total.amount));
    print_list(screen, &items, "   ");
    vector_deinit(&items);
    rows_deinit(&rows);
}

const char *summary_path_heading(struct terminal_text *screen, const struct call_tree *tree,
                                 const struct hot_spots *spots)
{
    uint64_t amount = tree->nodes.items[*vector_last(&spots->path)].total.amount;
    bool is_mostly_loading = spots->leaves_out_loading && spots->work.amount < spots->loading;
    return arena_format(&screen->scratch, "Hottest path%s (%s)",
                        is_mostly_loading ? " outside start-up and loading" : "",
                        format_percent(screen, amount, tree->total.amount, 0));
}

static void write_path(struct terminal_text *screen, const struct call_tree *tree,
                       const struct hot_spots *spots)
{
    if (spots->path.count == 0)
        return;
    print_blank_line(screen);
    print_heading(screen, "%s", summary_path_heading(screen, tree, spots));
    string_vector names = {0};
    vector_each (node, &spots->path)
        vector_push(&names, call_tree_function(tree, *node)->name);
    print_short_list(screen, &names, " > ", PATH_HEAD, PATH_LINES);
    vector_deinit(&names);
}

static int compare_scores(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

/* The functions with the highest scores, in order of total time. */
static void write_functions(struct terminal_text *screen, const struct call_tree *tree,
                            const struct hot_spots *spots, size_t limit)
{
    struct rows rows;
    rows_init(&rows, tree, BY_FUNCTION, ORDER_TOTAL);
    VECTOR(uint64_t) scores = {0};
    vector_each (row, &rows.list)
        vector_push(&scores, spots->scores[row->function]);
    vector_sort(&scores, compare_scores);
    uint64_t least = MAX(*vector_at(&scores, limit - 1), spots->work.amount / 100 + 1);
    size_t ties = 0;
    for (size_t i = 0; i < limit; i++)
        ties += scores.items[i] == least;

    struct grid grid = {"slsrr", "  "};
    GRID_ROW(&grid, "Functions", "", "", "self", "total");
    vector_each (row, &rows.list) {
        const struct named_function *function = &tree->index->functions.items[row->function];
        uint64_t score = spots->scores[row->function];
        if (score < least || (score == least && ties == 0))
            continue;
        ties -= score == least;
        GRID_ROW(&grid, row->name, function_language(function),
                 function_home(tree->profile, function),
                 format_percent(screen, row->self.amount, tree->total.amount, 0),
                 format_percent(screen, row->total.amount, tree->total.amount, 0));
    }
    print_blank_line(screen);
    print_grid(screen, &grid);
    vector_deinit(&scores);
    rows_deinit(&rows);
}

static void write_lines(struct terminal_text *screen, const struct call_tree *tree,
                        const hot_lines *lines, size_t limit)
{
    if (lines->count == 0)
        return;
    struct source_lines sources = {tree};
    struct grid grid = {"scr", "  "};
    GRID_ROW(&grid, "Your hottest lines", "", metrics[tree->metric].heading);
    for (const struct hot_line *line = lines->items; line < lines->items + MIN(lines->count, limit);
         line++) {
        struct line_name name = listing_name_line(screen, &sources, &line->place);
        GRID_ROW(&grid, name.place, name.text,
                 metric_is_memory(tree->metric)
                     ? format_amount(screen, tree->metric, line->amount)
                     : format_percent(screen, line->amount, tree->total.amount, 0));
    }
    print_blank_line(screen);
    print_grid(screen, &grid);
    source_lines_deinit(&sources);
}

static void write_findings(struct terminal_text *screen, const struct call_tree *tree)
{
    string_vector found = {0};
    findings_find(screen, tree, &found);
    if (found.count > 0)
        print_blank_line(screen);
    vector_each (finding, &found)
        print_hanging(screen, "- ", *finding);
    vector_deinit(&found);
}

static void write_next(struct terminal_text *screen, const struct call_tree *tree,
                       const struct hot_spots *spots, bool has_lines)
{
    const char *path = tree->profile->path;
    if (tree->total.samples == 0)
        return;
    const struct named_function *subject = &tree->index->functions.items[spots->subject];
    struct text command = {0};
    text_format(&command, "mixprof %s", has_lines ? "annotate" : "tree");
    if (!string_equals(path, PROFILE_DEFAULT_PATH))
        text_format(&command, " %s%s", path[0] == '-' ? "./" : "", format_shell_word(screen, path));
    if (tree->metric != METRIC_CPU)
        text_format(&command, " --metric %s", metrics[tree->metric].name);
    if (has_lines && (subject->traits & TRAIT_MINE) && subject->source != 0)
        text_format(&command, " --function %s", format_shell_word(screen, subject->name));
    /* A command must stay on one line to be pasted. */
    text_append(&screen->text, "Next: ");
    text_append_printable(&screen->text, text_string(&command));
    text_append(&screen->text,
                string_equals(path, PROFILE_DEFAULT_PATH) ? ", or mixprof view" : "");
    print_blank_line(screen);
    text_deinit(&command);
}

/* The two tables share the lines that are left on the screen. */
static void write_tables(struct terminal_text *screen, const struct call_tree *tree,
                         const struct call_tree *whole, const struct hot_spots *spots,
                         const hot_lines *lines, size_t foot_lines)
{
    enum { HEADING_LINES = 2, PROMPT_LINES = 2 };
    size_t height =
        screen->height ? MIN(screen->height - PROMPT_LINES, SCREEN_LINES) : SCREEN_LINES;
    size_t used = terminal_text_line_count(screen) + foot_lines +
                  (size_t)HEADING_LINES * (1 + (lines->count > 0));
    size_t room = height - MIN(used, height);
    size_t line_count = MIN(lines->count, MAX(MIN(room / 3, MOST_LINES), FEWEST_LINES));
    write_lines(screen, whole, lines, line_count);
    write_functions(screen, tree, spots,
                    MAX(MIN(room - MIN(line_count, room), MOST_FUNCTIONS), FEWEST_FUNCTIONS));
}

void summary_write(struct terminal_text *screen, const struct call_tree *tree,
                   enum summary_occasion occasion)
{
    struct call_tree *whole = call_tree_create(tree->totals, TREE_LINES | TREE_WHOLE);
    struct hot_spots spots;
    hot_spots_init(&spots, tree);
    hot_lines lines = {0};
    hot_spots_find_lines(whole, &lines);
    struct terminal_text foot = {screen->width, screen->has_colour, .speaks_r = screen->speaks_r};
    counted_write_summary(&foot, tree);
    memory_write_summary(&foot, tree->totals);
    write_findings(&foot, whole);
    print_blank_line(&foot);
    const char *saved = arena_format(&foot.scratch, " Saved to %s.", tree->profile->path);
    print_paragraph(&foot, "%s%s", warnings_describe_samples(&foot, tree),
                    occasion == SUMMARY_AFTER_RUN ? saved : "");
    warnings_write_warnings(&foot, tree, spots.work.samples);
    if (!screen->speaks_r)
        write_next(&foot, tree, &spots, lines.count > 0);
    else if (tree->total.samples > 0)
        print_paragraph(&foot, "Next: %s(), or view_profile()",
                        lines.count > 0 ? "annotate_source" : "call_tree");

    write_title(screen, tree);
    ending_write(screen, tree);
    write_selection_share(screen, tree);
    if (tree->total.samples > 0) {
        write_categories(screen, tree);
        write_path(screen, tree, &spots);
        write_tables(screen, tree, whole, &spots, &lines, terminal_text_line_count(&foot));
    }
    text_append(&screen->text, text_string(&foot.text));
    terminal_text_deinit(&foot);
    vector_deinit(&lines);
    hot_spots_deinit(&spots);
    call_tree_destroy(whole);
}
