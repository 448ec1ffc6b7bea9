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

const char *summary_subject(struct page *page, const struct profile *profile)
{
    uint32_t count = profile->counts[TABLE_RUN];
    const char *command = profile->runs[1].command ?: "";
    return count > 1
               ? arena_format(&page->scratch, "%s of %s", page_count(page, count, "run"), command)
               : command;
}

const char *summary_times(struct page *page, const struct view *view)
{
    const struct profile *profile = view->profile;
    uint64_t elapsed_ns = 0;
    for (uint32_t i = 1; i <= profile->counts[TABLE_RUN]; i++)
        elapsed_ns += profile->runs[i].elapsed_ns;
    uint64_t cpu_ns = trust_job_cpu_ns(view);
    if (elapsed_ns == 0)
        return arena_format(&page->scratch, "%s sampled", page_duration(page, cpu_ns));
    return arena_format(&page->scratch, "%s elapsed, %s CPU (%.1f cores busy)",
                        page_duration(page, elapsed_ns), page_duration(page, cpu_ns),
                        (double)cpu_ns / (double)elapsed_ns);
}

static void write_title(struct page *page, const struct view *view)
{
    const char *figures = arena_format(&page->scratch, ": %s", summary_times(page, view));
    struct text command = {0};
    struct text title = {0};
    text_append_printable(&command, summary_subject(page, view->profile));
    text_append_fitted(&title, text_string(&command),
                       MAX(page->width, strlen(figures) + SHORTEST_TITLE) - strlen(figures));
    page_heading(page, "%s%s", text_string(&title), figures);
    text_deinit(&command);
    text_deinit(&title);
}

static void write_categories(struct page *page, const struct view *view)
{
    struct rows rows;
    rows_init(&rows, view, BY_CATEGORY, ORDER_SELF);
    string_vector items = {0};
    vector_each (row, &rows.list)
        if ((double)row->self.amount * 200 >= (double)view->total.amount)
            vector_push(&items,
                        arena_format(&page->scratch, "%s %s", row->name,
                                     page_percent(page, row->self.amount, view->total.amount, 0)));
    page_blank_line(page);
    if (view->metric != METRIC_CPU)
        page_heading(page, "%s (%s)", metrics[view->metric].title,
                     page_amount(page, view->metric, view->total.amount));
    page_list(page, &items, "   ");
    vector_deinit(&items);
    rows_deinit(&rows);
}

const char *summary_path_heading(struct page *page, const struct view *view,
                                 const struct hot_spots *spots)
{
    uint64_t amount = view->nodes.items[*vector_last(&spots->path)].total.amount;
    bool is_mostly_loading = spots->leaves_out_loading && spots->work.amount < spots->loading;
    return arena_format(&page->scratch, "Hottest path%s (%s)",
                        is_mostly_loading ? " outside start-up and loading" : "",
                        page_percent(page, amount, view->total.amount, 0));
}

static void write_path(struct page *page, const struct view *view, const struct hot_spots *spots)
{
    if (spots->path.count == 0)
        return;
    page_blank_line(page);
    page_heading(page, "%s", summary_path_heading(page, view, spots));
    string_vector names = {0};
    vector_each (node, &spots->path)
        vector_push(&names, view_function(view, *node)->name);
    page_short_list(page, &names, " > ", PATH_HEAD, PATH_LINES);
    vector_deinit(&names);
}

static int compare_scores(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

/* The functions with the highest scores, in order of total time. */
static void write_functions(struct page *page, const struct view *view,
                            const struct hot_spots *spots, size_t limit)
{
    struct rows rows;
    rows_init(&rows, view, BY_FUNCTION, ORDER_TOTAL);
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
        const struct named_function *function = &view->roster->functions.items[row->function];
        uint64_t score = spots->scores[row->function];
        if (score < least || (score == least && ties == 0))
            continue;
        ties -= score == least;
        GRID_ROW(&grid, row->name, function_language(function),
                 function_home(view->profile, function),
                 page_percent(page, row->self.amount, view->total.amount, 0),
                 page_percent(page, row->total.amount, view->total.amount, 0));
    }
    page_blank_line(page);
    page_grid(page, &grid);
    vector_deinit(&scores);
    rows_deinit(&rows);
}

static void write_lines(struct page *page, const struct view *view, const hot_lines *lines,
                        size_t limit)
{
    if (lines->count == 0)
        return;
    struct source_lines sources = {view};
    struct grid grid = {"scr", "  "};
    GRID_ROW(&grid, "Your hottest lines", "", metrics[view->metric].heading);
    for (const struct hot_line *line = lines->items; line < lines->items + MIN(lines->count, limit);
         line++) {
        struct line_name name = listing_name_line(page, &sources, &line->place);
        GRID_ROW(&grid, name.place, name.text,
                 metric_is_memory(view->metric)
                     ? page_amount(page, view->metric, line->amount)
                     : page_percent(page, line->amount, view->total.amount, 0));
    }
    page_blank_line(page);
    page_grid(page, &grid);
    source_lines_deinit(&sources);
}

static void write_findings(struct page *page, const struct view *view)
{
    string_vector found = {0};
    findings_find(page, view, &found);
    if (found.count > 0)
        page_blank_line(page);
    vector_each (finding, &found)
        page_hanging(page, "- ", *finding);
    vector_deinit(&found);
}

static void write_next(struct page *page, const struct view *view, const struct hot_spots *spots,
                       bool has_lines)
{
    const char *path = view->profile->path;
    if (view->total.samples == 0)
        return;
    const struct named_function *subject = &view->roster->functions.items[spots->subject];
    struct text command = {0};
    text_format(&command, "mixprof %s", has_lines ? "annotate" : "tree");
    if (!string_equals(path, PROFILE_DEFAULT_PATH))
        text_format(&command, " %s%s", path[0] == '-' ? "./" : "", page_shell_word(page, path));
    if (view->metric != METRIC_CPU)
        text_format(&command, " --metric %s", metrics[view->metric].name);
    if (has_lines && (subject->traits & TRAIT_MINE) && subject->source != 0)
        text_format(&command, " --function %s", page_shell_word(page, subject->name));
    /* A command must stay on one line to be pasted. */
    text_append(&page->text, "Next: ");
    text_append_printable(&page->text, text_string(&command));
    text_append(&page->text, string_equals(path, PROFILE_DEFAULT_PATH) ? ", or mixprof view" : "");
    page_blank_line(page);
    text_deinit(&command);
}

/* The two tables share the lines that are left on the screen. */
static void write_tables(struct page *page, const struct view *view, const struct view *whole,
                         const struct hot_spots *spots, const hot_lines *lines, size_t foot_lines)
{
    enum { HEADING_LINES = 2, PROMPT_LINES = 2 };
    size_t screen = page->height ? MIN(page->height - PROMPT_LINES, SCREEN_LINES) : SCREEN_LINES;
    size_t used =
        page_line_count(page) + foot_lines + (size_t)HEADING_LINES * (1 + (lines->count > 0));
    size_t room = screen - MIN(used, screen);
    size_t line_count = MIN(lines->count, MAX(MIN(room / 3, MOST_LINES), FEWEST_LINES));
    write_lines(page, whole, lines, line_count);
    write_functions(page, view, spots,
                    MAX(MIN(room - MIN(line_count, room), MOST_FUNCTIONS), FEWEST_FUNCTIONS));
}

void summary_write(struct page *page, const struct view *view, enum summary_occasion occasion)
{
    struct view *whole = view_create(view->census, VIEW_LINES | VIEW_WHOLE);
    struct hot_spots spots;
    hot_spots_init(&spots, view);
    hot_lines lines = {0};
    hot_spots_find_lines(whole, &lines);
    struct page foot = {page->width, page->has_colour, .speaks_r = page->speaks_r};
    counted_write_summary(&foot, view);
    memory_write_summary(&foot, view->census);
    write_findings(&foot, whole);
    page_blank_line(&foot);
    const char *saved = arena_format(&foot.scratch, " Saved to %s.", view->profile->path);
    page_paragraph(&foot, "%s%s", trust_describe_samples(&foot, view),
                   occasion == SUMMARY_AFTER_RUN ? saved : "");
    trust_write_warnings(&foot, view, spots.work.samples);
    if (!page->speaks_r)
        write_next(&foot, view, &spots, lines.count > 0);
    else if (view->total.samples > 0)
        page_paragraph(&foot, "Next: %s(), or view_profile()",
                       lines.count > 0 ? "annotate_source" : "call_tree");

    write_title(page, view);
    ending_write(page, view);
    write_selection_share(page, view);
    if (view->total.samples > 0) {
        write_categories(page, view);
        write_path(page, view, &spots);
        write_tables(page, view, whole, &spots, &lines, page_line_count(&foot));
    }
    text_append(&page->text, text_string(&foot.text));
    page_deinit(&foot);
    vector_deinit(&lines);
    hot_spots_deinit(&spots);
    view_destroy(whole);
}
