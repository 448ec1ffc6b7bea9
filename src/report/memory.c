#include "report/memory.h"

#include <signal.h>

#include "base/clock.h"
#include "report/hot_spots.h"
#include "report/listing.h"

/* A line with less is not worth naming. */
enum { NOTABLE_BYTES = 1000000, LINES_OF_A_KILLED_JOB = 4 };

static struct view *view_of(const struct census *census, enum metric metric)
{
    return view_create_of(census, VIEW_LINES | VIEW_WHOLE, metric);
}

static size_t count_processes(const struct view *view)
{
    struct table processes = {0};
    vector_each (leaf, &view->leaves)
        table_intern(&processes, &view->profile->threads[leaf->tally->key.thread].process,
                     sizeof(uint32_t), NULL);
    size_t count = table_count(&processes);
    table_deinit(&processes);
    return count;
}

static const struct part {
    enum metric metric;
    const char *label;
    size_t line_limit;
} parts[] = {{METRIC_PEAK, "held", 2},
             {METRIC_ALLOC, "allocated", 3},
             {METRIC_COPIED, "copied", 2},
             {METRIC_LEAKED, "leaked", 1}};

/* A line may break only between the parts. */
static void describe_part(struct page *page, struct text *text, const struct view *view)
{
    size_t processes = view->metric == METRIC_PEAK ? count_processes(view) : 0;
    const char *phrase = view->metric == METRIC_PEAK ? "at the peak" : metrics[view->metric].phrase;
    if (processes > 1)
        phrase = arena_format(&page->scratch, "at the peaks of %zu processes", processes);
    if (view->metric > METRIC_PEAK && view->total.amount < NOTABLE_BYTES)
        return;
    text_append(text, text->count > 0 ? ", " : "");
    for (const char *at =
             arena_format(&page->scratch, "%s %s", page_bytes(page, view->total.amount), phrase);
         *at; at++)
        text_append_bytes(text, *at == ' ' ? PAGE_TIE : at, *at == ' ' ? strlen(PAGE_TIE) : 1);
}

const char *memory_describe(struct page *page, const struct census *census)
{
    struct text text = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct view *view = view_of(census, parts[i].metric);
        describe_part(page, &text, view);
        view_destroy(view);
    }
    const char *kept = arena_string(&page->scratch, text_string(&text));
    text_deinit(&text);
    return kept;
}

static void add_lines(struct page *page, struct grid *grid, const struct view *view,
                      const struct part *part)
{
    bool was_killed =
        view->profile->runs[1].exit_signal == SIGKILL || !profile_is_finished(view->profile);
    size_t limit =
        part->metric == METRIC_PEAK && was_killed ? LINES_OF_A_KILLED_JOB : part->line_limit;
    struct source_lines sources = {view};
    hot_lines lines = {0};
    hot_spots_find_lines(view, &lines);
    for (size_t i = 0; i < MIN(lines.count, limit) && lines.items[i].amount >= NOTABLE_BYTES; i++) {
        struct line_name name = listing_name_line(page, &sources, &lines.items[i].place);
        GRID_ROW(grid, i == 0 ? part->label : "", name.place, name.text,
                 page_bytes(page, lines.items[i].amount));
    }
    vector_deinit(&lines);
    source_lines_deinit(&sources);
}

void memory_write_summary(struct page *page, const struct census *census)
{
    if (profile_memory_mode(census->profile) == MEMORY_OFF)
        return;
    struct text heading = {0};
    struct grid grid = {"lscr", "  ", .lacks_heading = true};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct view *view = view_of(census, parts[i].metric);
        describe_part(page, &heading, view);
        if (!metric_is_memory(census->selection->metric))
            add_lines(page, &grid, view, &parts[i]);
        view_destroy(view);
    }
    page_blank_line(page);
    page_bold_paragraph(page, arena_format(&page->scratch, "Memory: %s", text_string(&heading)));
    page_grid(page, &grid);
    text_deinit(&heading);
}

/* Each is of the one line that has the most. */
static const struct memory_finding {
    enum metric metric;
    uint64_t least;
    double least_share; /* of the bytes that the work allocated; or a count's for each CPU second */
    const char *what;
    const char *remedy;
} memory_findings[] = {
    {METRIC_GROWN, 20000000, 0.1, "allocates ever larger blocks",
     "A vector that grows in a loop is copied at each step: make it at its full size first."},
    {METRIC_COPIED, 20000000, 0.1, "copies R objects",
     "R copies a shared object to change it, and Rcpp copies an argument of another type."},
    {METRIC_BRIEF, 100000, 100000, "makes temporaries that are freed at once",
     "Make them once, outside the loop, and pass by reference."},
};

static uint64_t work_of(const struct census *census, enum metric metric)
{
    struct view *view = view_of(census, metric);
    uint64_t amount = view_work(view);
    view_destroy(view);
    return amount;
}

bool memory_find(struct page *page, const struct census *census, string_vector *found)
{
    enum { FEWEST_SAMPLES = 8 };
    if (profile_memory_mode(census->profile) == MEMORY_OFF)
        return false;
    double bases[] = {[UNIT_BYTES] = (double)work_of(census, METRIC_ALLOC),
                      [UNIT_COUNT] = clock_seconds(work_of(census, METRIC_CPU))};
    bool has_copies = false;
    for (const struct memory_finding *finding = memory_findings;
         finding < memory_findings + COUNT_OF(memory_findings); finding++) {
        struct view *view = view_of(census, finding->metric);
        struct source_lines sources = {view};
        hot_lines lines = {0};
        hot_spots_find_lines(view, &lines);
        const struct hot_line *line = vector_at(&lines, 0);
        if (line->amount >= finding->least &&
            (line->samples >= FEWEST_SAMPLES || finding->metric == METRIC_COPIED) &&
            (double)line->amount >= finding->least_share * bases[metrics[finding->metric].unit]) {
            const char *place = place_name(&page->scratch, &sources, &line->place);
            vector_push(
                found,
                arena_format(&page->scratch, "%s%s%s %s (%s%s). %s",
                             view->roster->functions.items[line->place.function].name,
                             place ? " at " : "", place ?: "", finding->what,
                             finding->metric == METRIC_BRIEF && view->total.variance > 0 ? "about "
                                                                                         : "",
                             page_amount(page, finding->metric, line->amount), finding->remedy));
            has_copies |= finding->metric == METRIC_COPIED;
        }
        vector_deinit(&lines);
        source_lines_deinit(&sources);
        view_destroy(view);
    }
    return has_copies;
}
