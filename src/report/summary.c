#include "report/summary.h"

#include "base/clock.h"
#include "report/ending.h"
#include "report/hot_spots.h"
#include "report/rows_text.h"
#include "report/trust.h"

enum {
    SCREEN_LINES = 23,
    MOST_FUNCTIONS = 10,
    FEWEST_FUNCTIONS = 5,
    PATH_LINES = 2,
    SHORTEST_TITLE = 20,
};

static void write_title(struct page *page, const struct view *view)
{
    const struct profile *profile = view->profile;
    uint64_t elapsed_ns = 0;
    for (uint32_t i = 1; i <= profile->counts[TABLE_RUN]; i++)
        elapsed_ns += profile->runs[i].elapsed_ns;
    uint64_t cpu_ns = trust_job_cpu_ns(view);
    const char *figures = arena_format(&page->scratch, ": %s elapsed, %s CPU (%.1f cores busy)",
                                       page_duration(page, elapsed_ns), page_duration(page, cpu_ns),
                                       elapsed_ns ? (double)cpu_ns / (double)elapsed_ns : 0);
    struct text command = {0};
    struct text title = {0};
    if (profile->counts[TABLE_RUN] > 1)
        text_format(&command, "%s of ", page_count(page, profile->counts[TABLE_RUN], "run"));
    text_append_printable(&command, profile->runs[1].command ? profile->runs[1].command : "");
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
        if (row->self.ns * 200 >= view->total.ns)
            vector_push(&items, arena_format(&page->scratch, "%s %s", row->name,
                                             page_percent(page, row->self.ns, view->total.ns, 0)));
    page_blank_line(page);
    if (view->selection->metric == METRIC_WALL)
        page_heading(page, "Wall time (%s)", page_duration(page, view->total.ns));
    page_list(page, &items, "   ");
    vector_deinit(&items);
    rows_deinit(&rows);
}

static size_t count_lines(const struct text *text)
{
    size_t count = 0;
    for (size_t i = 0; i < text->count; i++)
        count += text->items[i] == '\n';
    return count;
}

/* Keeps the first two steps and as many of the last as fit. */
static void write_steps(struct page *page, const struct view *view, const id_vector *path)
{
    enum { HEAD = 2, LONGEST = 64 };
    size_t origin = page->text.count;
    size_t lines_before = count_lines(&page->text);
    string_vector names = {0};
    for (size_t skipped = path->count - MIN(path->count, LONGEST);; skipped++) {
        names.count = 0;
        for (size_t i = 0; i < path->count; i++)
            if (i < HEAD || i >= HEAD + skipped)
                vector_push(&names, view_function(view, path->items[i])->name);
            else if (i == HEAD)
                vector_push(&names, "...");
        text_truncate(&page->text, origin);
        page_list(page, &names, " > ");
        if (count_lines(&page->text) <= lines_before + PATH_LINES ||
            HEAD + skipped + 1 >= path->count)
            break;
    }
    vector_deinit(&names);
}

static void write_path(struct page *page, const struct view *view, const struct hot_spots *spots)
{
    if (spots->path.count == 0)
        return;
    uint64_t ns = view->nodes.items[*vector_last(&spots->path)].total.ns;
    bool is_mostly_loading = spots->leaves_out_loading && spots->work.ns < view->total.ns / 2;
    page_blank_line(page);
    page_heading(page, "Hottest path%s (%s)",
                 is_mostly_loading ? " outside start-up and loading" : "",
                 page_percent(page, ns, view->total.ns, 0));
    write_steps(page, view, &spots->path);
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
    uint64_t least = MAX(*vector_at(&scores, limit - 1), spots->work.ns / 100 + 1);
    size_t ties = 0;
    for (size_t i = 0; i < limit; i++)
        ties += scores.items[i] == least;

    struct grid grid = {"slsrr", "  "};
    GRID_ROW(&grid, "Functions", "", "", "self", "total");
    vector_each (row, &rows.list) {
        const struct named_function *function = &view->roster.functions.items[row->function];
        uint64_t score = spots->scores[row->function];
        if (score < least || (score == least && ties == 0))
            continue;
        ties -= score == least;
        GRID_ROW(&grid, row->name, function_language(function), function_home(view, function),
                 page_percent(page, row->self.ns, view->total.ns, 0),
                 page_percent(page, row->total.ns, view->total.ns, 0));
    }
    page_blank_line(page);
    page_grid(page, &grid);
    vector_deinit(&scores);
    rows_deinit(&rows);
}

static void write_next(struct page *page, const struct view *view, const struct hot_spots *spots)
{
    const char *path = view->profile->path;
    if (view->total.samples == 0)
        return;
    const char *report = "mixprof report";
    if (!string_equals(path, PROFILE_DEFAULT_PATH))
        report = arena_format(&page->scratch, "%s %s%s", report, path[0] == '-' ? "./" : "",
                              page_shell_word(page, path));
    if (view->selection->metric == METRIC_WALL)
        report = arena_format(&page->scratch, "%s --metric wall", report);
    const struct named_function *subject = &view->roster.functions.items[spots->subject];
    if (spots->subject != 0)
        report = arena_format(&page->scratch, "%s --focus %s", report,
                              page_shell_word(page, subject->name));
    /* A command must stay on one line to be pasted. */
    text_append(&page->text, "Next: ");
    text_append_printable(&page->text, report);
    text_append(&page->text, subject->source != 0 ? " --by line\n" : "\n");
}

void summary_write(struct page *page, const struct view *view, enum summary_occasion occasion)
{
    struct hot_spots spots;
    hot_spots_init(&spots, view);
    struct page foot = {page->width, page->has_colour};
    page_blank_line(&foot);
    const char *saved = arena_format(&foot.scratch, " Saved to %s.", view->profile->path);
    page_paragraph(&foot, "%s%s", trust_describe_samples(&foot, view),
                   occasion == SUMMARY_AFTER_RUN ? saved : "");
    trust_write_warnings(&foot, view, spots.work.samples);
    write_next(&foot, view, &spots);

    write_title(page, view);
    ending_write(page, view);
    write_selection_share(page, view);
    if (view->total.samples > 0) {
        write_categories(page, view);
        write_path(page, view, &spots);
        size_t used = count_lines(&page->text) + count_lines(&foot.text) + 2;
        size_t room = SCREEN_LINES - MIN(used, SCREEN_LINES - FEWEST_FUNCTIONS);
        write_functions(page, view, &spots, MIN(room, MOST_FUNCTIONS));
    }
    text_append(&page->text, text_string(&foot.text));
    page_deinit(&foot);
    hot_spots_deinit(&spots);
}
