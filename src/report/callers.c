#include "report/callers.h"

#include "base/clock.h"
#include "report/calls.h"
#include "report/rows_text.h"

enum { FIGURES_WIDTH = 36, RULE_WIDTH = 47, CONTEXT_INDENT = 4 };

struct sheet {
    struct page *page;
    const struct view *view;
    uint32_t *indexes; /* for each function of the roster; 0 if it has no entry */
    int decimals;
    edges calls;
    /* For each function, the edges that end and that start there, heaviest first. */
    id_vector *incoming;
    id_vector *outgoing;
};

static const char *figure_of(const struct sheet *sheet, uint64_t amount)
{
    if (metric_is_memory(sheet->view->metric))
        return page_amount(sheet->page, sheet->view->metric, amount);
    return arena_format(&sheet->page->scratch, "%.*f", sheet->decimals, clock_seconds(amount));
}

static void write_line(const struct sheet *sheet, const char *lead, uint64_t self, uint64_t total,
                       const char *name, uint32_t index, int indent)
{
    struct page *page = sheet->page;
    const char *figures =
        arena_format(&page->scratch, "%-14s %9s %9s  %*s", lead, figure_of(sheet, self),
                     figure_of(sheet, total - self), indent, "");
    const char *tag = index ? arena_format(&page->scratch, " [%u]", index) : "";
    struct text shown = {0};
    struct text fitted = {0};
    text_append_printable(&shown, name);
    text_append_fitted(&fitted, text_string(&shown),
                       MAX(page->width, strlen(figures) + strlen(tag) + 12) - strlen(figures) -
                           strlen(tag));
    if (indent == 0)
        page_heading(page, "%s%s%s", figures, text_string(&fitted), tag);
    else
        text_format(&page->text, "%s%s%s\n", figures, text_string(&fitted), tag);
    text_deinit(&shown);
    text_deinit(&fitted);
}

/* As in gprof, the heaviest are next to the function itself. The slight ones share a line. */
static void write_neighbours(const struct sheet *sheet, const id_vector *numbers, bool are_callers,
                             uint64_t least_amount)
{
    size_t shown = 0;
    struct edge rest = {0};
    vector_each (number, numbers) {
        const struct edge *edge = &sheet->calls.items[*number];
        shown += edge->total >= least_amount;
        rest.self += edge->total >= least_amount ? 0 : edge->self;
        rest.total += edge->total >= least_amount ? 0 : edge->total;
    }
    shown += shown + 1 == numbers->count;
    size_t count = shown + (shown < numbers->count);
    for (size_t line = 0; line < count; line++) {
        size_t i = are_callers ? count - 1 - line : line;
        const struct edge *edge = i < shown ? &sheet->calls.items[numbers->items[i]] : &rest;
        uint32_t other = are_callers ? edge->caller : edge->callee;
        write_line(
            sheet, "", edge->self, edge->total,
            i < shown ? sheet->view->roster->functions.items[other].distinct_name
                      : arena_format(&sheet->page->scratch, "(%zu others)", numbers->count - shown),
            sheet->indexes[other], CONTEXT_INDENT);
    }
}

static void write_entry(const struct sheet *sheet, const struct row *row, double least_share)
{
    struct page *page = sheet->page;
    uint64_t least_amount = (uint64_t)(least_share * (double)row->total.amount);
    uint32_t index = sheet->indexes[row->function];
    if (sheet->incoming[row->function].count == 0)
        text_format(&page->text, "%*s<spontaneous>\n", FIGURES_WIDTH + CONTEXT_INDENT, "");
    write_neighbours(sheet, &sheet->incoming[row->function], true, least_amount);
    const char *lead =
        arena_format(&page->scratch, "%-7s%7.1f", arena_format(&page->scratch, "[%u]", index),
                     100.0 * (double)row->total.amount / (double)MAX(sheet->view->total.amount, 1));
    write_line(sheet, lead, row->self.amount, row->total.amount,
               sheet->view->roster->functions.items[row->function].distinct_name, index, 0);
    write_neighbours(sheet, &sheet->outgoing[row->function], false, least_amount);
    text_repeat(&page->text, '-', MIN(RULE_WIDTH, page->width));
    page_blank_line(page);
}

void callers_write_text(struct page *page, const struct view *view, double least_share)
{
    const struct matches *matches = &view->census->matches;
    size_t count = view->roster->functions.count;
    struct sheet sheet = {page,
                          view,
                          heap_array(count, sizeof(uint32_t)),
                          view->total.amount < 100 * NS_PER_SECOND ? 3 : 1,
                          .incoming = heap_array(count, sizeof(id_vector)),
                          .outgoing = heap_array(count, sizeof(id_vector))};
    calls_find(view, NULL, &sheet.calls);
    for (uint32_t i = 0; i < sheet.calls.count; i++) {
        vector_push(&sheet.incoming[sheet.calls.items[i].callee], i);
        vector_push(&sheet.outgoing[sheet.calls.items[i].caller], i);
    }
    struct rows rows;
    rows_init(&rows, view, BY_FUNCTION, ORDER_TOTAL);
    uint32_t entries = 0;
    vector_each (row, &rows.list)
        if (matches->given & FILTER_BIT(FILTER_FUNCTION)
                ? matches->functions[row->function] & FILTER_BIT(FILTER_FUNCTION)
                : (double)row->total.amount >= least_share * (double)view->total.amount)
            sheet.indexes[row->function] = ++entries;

    write_view_total(page, view);
    if (entries > 0) {
        page_paragraph(page, "Callers are above each function and callees below it.%s",
                       metric_is_memory(view->metric) ? "" : " Times are in seconds.");
        page_blank_line(page);
        page_heading(page, "index %8s      self  children  name",
                     arena_format(&page->scratch, "%% %s", metrics[view->metric].heading));
    }
    vector_each (row, &rows.list)
        if (sheet.indexes[row->function] != 0)
            write_entry(&sheet, row, least_share);
    for (size_t i = 0; i < count; i++) {
        vector_deinit(&sheet.incoming[i]);
        vector_deinit(&sheet.outgoing[i]);
    }
    free(sheet.incoming);
    free(sheet.outgoing);
    free(sheet.indexes);
    vector_deinit(&sheet.calls);
    rows_deinit(&rows);
}
