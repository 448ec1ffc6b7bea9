#include "report/rows_text.h"

#include "report/source_lines.h"

void write_selection_share(struct page *page, const struct view *view)
{
    uint64_t whole_ns = view->total.ns + view->unselected_ns;
    if (selection_is_narrow(view->selection))
        page_paragraph(page, "The selection keeps %s of %s (%s); shares are of what is kept.",
                       page_duration(page, view->total.ns), page_duration(page, whole_ns),
                       page_percent(page, view->total.ns, whole_ns, 1));
}

void write_view_total(struct page *page, const struct view *view)
{
    page_paragraph(page, "%s of %s time in %s.", page_duration(page, view->total.ns),
                   view->selection->metric == METRIC_CPU ? "CPU" : "wall",
                   page_count(page, view->total.samples, "sample"));
    write_selection_share(page, view);
}

static void start_grid(struct grid *grid, enum grouping grouping)
{
    static const struct {
        const char *layout;
        const char *headings[GRID_COLUMN_LIMIT];
    } forms[GROUPING_COUNT] = {
        [BY_FUNCTION] = {"ororsls", {"self", "", "total", "", "function", "kind", "in"}},
        [BY_LINE] = {"rrssc", {"self", "total", "line", "function", "source"}},
        [BY_LIBRARY] = {"rrrrs", {"self", "", "total", "", "library"}},
        [BY_PACKAGE] = {"rrrrs", {"self", "", "total", "", "package"}},
        [BY_CATEGORY] = {"rrs", {"time", "", "category"}},
        [BY_THREAD] = {"rrrrs", {"time", "", "process", "thread", "name"}},
        [BY_PROCESS] = {"rrrs", {"time", "", "process", "command"}},
        [BY_REGION] = {"ororrrrs",
                       {"self", "", "total", "", "count", "exact CPU", "exact wall", "region"}},
    };
    *grid = (struct grid){forms[grouping].layout};
    grid_add_row(grid, forms[grouping].headings);
}

static void add_row(struct page *page, struct grid *grid, const struct rows *rows,
                    const struct row *row, struct source_lines *sources)
{
    const struct view *view = rows->view;
    const struct named_function *function = &view->roster->functions.items[row->function];
    const char *self = page_duration(page, row->self.ns);
    const char *self_share = page_percent(page, row->self.ns, view->total.ns, 1);
    const char *total = page_duration(page, row->total.ns);
    const char *total_share = page_percent(page, row->total.ns, view->total.ns, 1);
    struct folded_frame place = {row->function, row->source, row->line, row->expression};
    const char *pid = arena_format(&page->scratch, "%u", row->pid);
    switch (rows->grouping) {
    case BY_FUNCTION:
        GRID_ROW(grid, self, self_share, total, total_share, row->name, function_language(function),
                 function_home(view->profile, function));
        break;
    case BY_LINE:
        GRID_ROW(grid, self_share, total_share, place_name(&page->scratch, sources, &place) ?: "-",
                 row->name, place_text(sources, &place));
        break;
    case BY_CATEGORY: GRID_ROW(grid, self, self_share, row->name); break;
    case BY_THREAD:
        GRID_ROW(grid, self, self_share, pid, arena_format(&page->scratch, "%u", row->tid),
                 row->name);
        break;
    case BY_REGION:
        GRID_ROW(grid, self, self_share, total, total_share,
                 row->exact.count ? page_number(page, row->exact.count) : "",
                 row->exact.count ? page_duration(page, row->exact.cpu_ns) : "",
                 row->exact.count ? page_duration(page, row->exact.wall_ns) : "", row->name);
        break;
    case BY_PROCESS: GRID_ROW(grid, self, self_share, pid, row->name); break;
    default: GRID_ROW(grid, self, self_share, total, total_share, row->name);
    }
}

void rows_write_text(struct page *page, const struct rows *rows, size_t limit)
{
    const struct view *view = rows->view;
    write_view_total(page, view);
    if (rows->list.count == 0)
        return;
    page_blank_line(page);
    size_t shown = limit ? MIN(limit, rows->list.count) : rows->list.count;
    struct source_lines sources = {view};
    struct grid grid;
    start_grid(&grid, rows->grouping);
    for (size_t i = 0; i < shown; i++)
        add_row(page, &grid, rows, &rows->list.items[i], &sources);
    page_grid(page, &grid);
    source_lines_deinit(&sources);
    if (shown < rows->list.count) {
        page_blank_line(page);
        page_paragraph(page, "%s not shown; --limit 0 shows all.",
                       page_count(page, rows->list.count - shown, "more row"));
    }
}
