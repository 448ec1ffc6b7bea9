#include "report/rows_text.h"

#include "report/counted.h"
#include "report/source_lines.h"

void write_selection_share(struct page *page, const struct view *view)
{
    uint64_t whole_amount = view->total.amount + view->unselected;
    if (selection_is_narrow(view->selection))
        page_paragraph(page, "The selection keeps %s of %s (%s); shares are of what is kept.",
                       page_amount(page, view->metric, view->total.amount),
                       page_amount(page, view->metric, whole_amount),
                       page_percent(page, view->total.amount, whole_amount, 1));
}

const char *describe_view_total(struct page *page, const struct view *view)
{
    const char *measure = page_measure(page, view->metric, view->total.amount);
    const char *samples = page_count(page, view->total.samples, "sample");
    if (!metric_is_memory(view->metric))
        return arena_format(&page->scratch, "%s in %s", measure, samples);
    if (view->total.variance == 0)
        return measure;
    return arena_format(&page->scratch, "%s, from %s (standard error %s)", measure, samples,
                        page_amount(page, view->metric, weight_error(view->total)));
}

void write_view_total(struct page *page, const struct view *view)
{
    page_paragraph(page, "%s.", describe_view_total(page, view));
    write_selection_share(page, view);
}

enum column_kind {
    NO_COLUMN,
    SELF,
    SELF_SHARE,
    TOTAL,
    TOTAL_SHARE,
    ERROR,
    NAME,
    LANGUAGE,
    HOME,
    PLACE,
    SOURCE,
    PID,
    TID,
    EXACT_COUNT,
    EXACT_CPU,
    EXACT_WALL,
    BLOCKS,
    BLOCK_SIZE,
    CALLS,
    PER_CALL,
};

/* A heading of NULL is the metric's. */
static const struct text_column {
    enum column_kind kind;
    char layout;
    const char *heading;
} forms[GROUPING_COUNT][GRID_COLUMN_LIMIT] = {
    [BY_FUNCTION] = {{SELF, 'o', "self"},
                     {SELF_SHARE, 'r', ""},
                     {TOTAL, 'o', "total"},
                     {TOTAL_SHARE, 'r', ""},
                     {ERROR, 'o', "error"},
                     {CALLS, 'r', "calls"},
                     {PER_CALL, 'r', "per call"},
                     {NAME, 's', "function"},
                     {LANGUAGE, 'l', "kind"},
                     {HOME, 's', "in"}},
    [BY_LINE] = {{SELF, 'o', ""},
                 {SELF_SHARE, 'r', "self"},
                 {TOTAL_SHARE, 'r', "total"},
                 {PLACE, 's', "line"},
                 {NAME, 's', "function"},
                 {SOURCE, 'c', "source"}},
    [BY_LIBRARY] = {{SELF, 'r', "self"},
                    {SELF_SHARE, 'r', ""},
                    {TOTAL, 'r', "total"},
                    {TOTAL_SHARE, 'r', ""},
                    {ERROR, 'o', "error"},
                    {NAME, 's', "library"}},
    [BY_PACKAGE] = {{SELF, 'r', "self"},
                    {SELF_SHARE, 'r', ""},
                    {TOTAL, 'r', "total"},
                    {TOTAL_SHARE, 'r', ""},
                    {ERROR, 'o', "error"},
                    {NAME, 's', "package"}},
    [BY_CATEGORY] = {{SELF, 'r'},
                     {SELF_SHARE, 'r', ""},
                     {ERROR, 'o', "error"},
                     {NAME, 's', "category"}},
    [BY_THREAD] = {{SELF, 'r'},
                   {SELF_SHARE, 'r', ""},
                   {PID, 'r', "process"},
                   {TID, 'r', "thread"},
                   {NAME, 's', "name"}},
    [BY_PROCESS] = {{SELF, 'r'},
                    {SELF_SHARE, 'r', ""},
                    {PID, 'r', "process"},
                    {NAME, 's', "command"}},
    [BY_REGION] = {{SELF, 'o', "self"},
                   {SELF_SHARE, 'r', ""},
                   {TOTAL, 'o', "total"},
                   {TOTAL_SHARE, 'r', ""},
                   {EXACT_COUNT, 'r', "count"},
                   {EXACT_CPU, 'r', "exact CPU"},
                   {EXACT_WALL, 'r', "exact wall"},
                   {NAME, 's', "region"}},
    [BY_TYPE] = {{SELF, 'r'},
                 {SELF_SHARE, 'r', ""},
                 {ERROR, 'o', "error"},
                 {BLOCKS, 'r', "count"},
                 {BLOCK_SIZE, 'r', "mean size"},
                 {NAME, 's', "type"}},
};

static bool is_shown(const struct rows *rows, enum column_kind kind)
{
    bool is_memory = metric_is_memory(rows->view->metric);
    if (kind == ERROR)
        return is_memory && rows->view->total.variance > 0;
    if (kind == CALLS || kind == PER_CALL)
        return rows->view->census->counts.were_asked_for &&
               (kind == CALLS || (rows->view->metric == METRIC_CPU &&
                                  !selection_cuts_functions(rows->view->selection)));
    if (kind == BLOCKS || kind == BLOCK_SIZE)
        return rows->beside[METRIC_ALLOCS] > 0;
    return kind != NO_COLUMN && (kind != SELF || rows->grouping != BY_LINE || is_memory);
}

static const char *cell_of(struct page *page, struct source_lines *sources, const struct row *row,
                           enum column_kind kind)
{
    const struct view *view = sources->view;
    const struct named_function *function = &view->roster->functions.items[row->function];
    struct folded_frame place = {row->function, row->source, row->line, row->expression};
    uint64_t blocks = row->beside[METRIC_ALLOCS];
    switch (kind) {
    case SELF: return page_amount(page, view->metric, row->self.amount);
    case SELF_SHARE: return page_percent(page, row->self.amount, view->total.amount, 1);
    case TOTAL: return page_amount(page, view->metric, row->total.amount);
    case TOTAL_SHARE: return page_percent(page, row->total.amount, view->total.amount, 1);
    case ERROR: return page_amount(page, view->metric, weight_error(row->total));
    case LANGUAGE: return function_language(function);
    case HOME: return function_home(view->profile, function);
    case PLACE: return place_name(&page->scratch, sources, &place) ?: "-";
    case SOURCE: return place_text(sources, &place);
    case PID: return arena_format(&page->scratch, "%u", row->pid);
    case TID: return arena_format(&page->scratch, "%u", row->tid);
    case EXACT_COUNT: return row->exact.count ? page_number(page, row->exact.count) : "";
    case EXACT_CPU: return row->exact.count ? page_duration(page, row->exact.cpu_ns) : "";
    case EXACT_WALL: return row->exact.count ? page_duration(page, row->exact.wall_ns) : "";
    case BLOCKS: return page_number(page, blocks);
    case BLOCK_SIZE: return page_bytes(page, row->total.amount / MAX(blocks, 1));
    case CALLS: return counted_calls(page, row->calls);
    case PER_CALL: return counted_time(page, view, row);
    default: return row->name;
    }
}

static void write_grid(struct page *page, const struct rows *rows, size_t count)
{
    char layout[GRID_COLUMN_LIMIT + 1] = "";
    enum column_kind kinds[GRID_COLUMN_LIMIT];
    size_t width = 0;
    struct grid grid = {layout};
    for (size_t i = 0; i < GRID_COLUMN_LIMIT; i++) {
        const struct text_column *column = &forms[rows->grouping][i];
        if (!is_shown(rows, column->kind))
            continue;
        layout[width] = column->layout;
        kinds[width++] = column->kind;
        vector_push(&grid.cells, column->heading ?: metrics[rows->view->metric].heading);
    }
    struct source_lines sources = {rows->view};
    for (size_t i = 0; i < count * width; i++)
        vector_push(&grid.cells,
                    cell_of(page, &sources, &rows->list.items[i / width], kinds[i % width]) ?: "");
    page_grid(page, &grid);
    source_lines_deinit(&sources);
}

void rows_write_text(struct page *page, const struct rows *rows, size_t limit)
{
    const struct view *view = rows->view;
    write_view_total(page, view);
    if (rows->list.count == 0)
        return;
    page_blank_line(page);
    size_t shown = limit ? MIN(limit, rows->list.count) : rows->list.count;
    write_grid(page, rows, shown);
    counted_write_notes(page, rows, shown);
    if (shown < rows->list.count) {
        page_blank_line(page);
        page_paragraph(page, "%s not shown; --limit 0 shows all.",
                       page_count(page, rows->list.count - shown, "more row"));
    }
}
