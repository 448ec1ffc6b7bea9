#include <math.h>

#include "base/clock.h"
#include "report/diff.h"

/* A change of speed that is worth a sentence. */
#define NOTABLE_DRIFT 0.05

static const char *signed_duration(struct page *page, double ns)
{
    return arena_format(&page->scratch, "%c%s", ns < 0 ? '-' : '+',
                        page_duration(page, (uint64_t)fabs(ns)));
}

static const char *describe_ratio(struct page *page, double ratio)
{
    if (ratio >= 1.95 || ratio <= 1 / 1.95)
        return arena_format(&page->scratch, "%.1f times as %s", ratio > 1 ? ratio : 1 / ratio,
                            ratio > 1 ? "slow" : "fast");
    return arena_format(&page->scratch, "%.0f%% %s time", 100 * fabs(ratio - 1),
                        ratio < 1 ? "less" : "more");
}

/* A native library's total changes all along a chain of its inner calls, so there only self time is
 * news. */
static const struct change *change_to_show(const struct diff_row *row)
{
    if (row->total.is_real &&
        ((row->function->traits & TRAIT_MINE) || row->function->kind == FUNCTION_R))
        return &row->total;
    return row->self.is_real ? &row->self : NULL;
}

static bool has_news(const diff_rows *rows)
{
    vector_each (row, rows)
        if (change_to_show(row))
            return true;
    return false;
}

void diff_write_overview(struct page *page, const struct diff *diff)
{
    bool has_changes = has_news(&diff->functions) || has_news(&diff->lines);
    uint64_t before_ns = diff->whole.at[BEFORE].ns;
    uint64_t after_ns = diff->whole.at[AFTER].ns;
    bool has_ratio = before_ns > 0 && after_ns > 0;
    double ratio = has_ratio ? (double)after_ns / (double)before_ns : 1;
    page_heading(page, "%s time went from %s to %s%s",
                 diff->views[AFTER]->selection->metric == METRIC_CPU ? "CPU" : "Wall",
                 page_duration(page, before_ns), page_duration(page, after_ns),
                 has_ratio ? arena_format(&page->scratch, " (%s)", describe_ratio(page, ratio))
                           : "");
    if (!has_changes && fabs(ratio - 1) >= NOTABLE_DRIFT)
        page_paragraph(
            page, "No function or line stands out from the rest. A uniform change comes from the "
                  "machine, the compiler or the size of the input.");
    else if (!has_changes)
        page_paragraph(page, "No function or line changed by more than its error.");
    else if (fabs(diff->judge.factor - 1) >= 2 * NOTABLE_DRIFT)
        page_paragraph(
            page,
            "The typical function changed too (%s), which may be the machine. These stand out.",
            describe_ratio(page, diff->judge.factor));
}

static void write_rows(struct page *page, const diff_rows *rows, enum diff_part part, size_t limit)
{
    struct grid grid = {part == DIFF_LINES ? "oorrlsc" : "oorrlsl"};
    GRID_ROW(&grid, "before", "after", "change", "error", "of",
             part == DIFF_LINES ? "line" : "function");
    size_t count = 0;
    for (int pass = 0; pass < 2; pass++)
        vector_each (row, rows) {
            const struct change *change = change_to_show(row);
            bool is_mine = row->function->traits & TRAIT_MINE;
            if (!change || is_mine != (pass == 0) || (++count > limit && limit != 0))
                continue;
            GRID_ROW(&grid, page_duration(page, change->at[BEFORE].ns),
                     page_duration(page, change->at[AFTER].ns),
                     signed_duration(page, change_ns(change)),
                     page_duration(page, (uint64_t)change_error_ns(change)),
                     change == &row->self ? "self" : "total", row->place ?: row->function->name,
                     part == DIFF_LINES ? row->text : function_language(row->function));
        }
    if (count > 0) {
        page_blank_line(page);
        page_grid(page, &grid);
    }
    vector_deinit(&grid.cells);
    if (limit != 0 && count > limit)
        page_paragraph(page, "%s not shown; --limit 0 shows all.",
                       page_count(page, count - limit, "more change"));
}

void diff_write_text(struct page *page, const struct diff *diff, unsigned parts, size_t limit)
{
    struct page tables = {page->width, page->has_colour};
    if (parts & DIFF_FUNCTIONS)
        write_rows(&tables, &diff->functions, DIFF_FUNCTIONS, limit);
    if (parts & DIFF_LINES)
        write_rows(&tables, &diff->lines, DIFF_LINES, limit);
    page_paragraph(page, "From %s to %s:", diff->views[BEFORE]->profile->path,
                   diff->views[AFTER]->profile->path);
    diff_write_overview(page, diff);
    if (tables.text.count > 0) {
        text_format(&page->text, "%s\n", text_string(&tables.text));
        page_paragraph(page, "Your own code comes first. The error is that of sampling, at 95%%.");
    }
    page_deinit(&tables);
}

static struct fields fields_of(const struct diff_row *row)
{
    return (struct fields){{
        {"name", .text = row->function->name},
        {"kind", .text = function_kind_names[row->function->kind]},
        {"package", .text = row->function->package},
        {"library", .text = row->function->library},
        {"place", .text = row->place},
        {"text", .text = row->text},
        {"self_before", FIELD_SECONDS, row->self.at[BEFORE].ns},
        {"self_after", FIELD_SECONDS, row->self.at[AFTER].ns},
        {"self_error", FIELD_SECONDS, (uint64_t)change_error_ns(&row->self)},
        {"total_before", FIELD_SECONDS, row->total.at[BEFORE].ns},
        {"total_after", FIELD_SECONDS, row->total.at[AFTER].ns},
        {"total_error", FIELD_SECONDS, (uint64_t)change_error_ns(&row->total)},
        {"changed", FIELD_FLAG, diff_row_has_changed(row)},
    }};
}

void diff_write_data(struct text *out, const struct diff *diff, enum diff_part part,
                     enum data_format format)
{
    if (format == DATA_JSON)
        text_format(out,
                    "{\"version\": %d, \"by\": \"%s\", \"metric\": \"%s\", \"unit\": \"seconds\",\n"
                    " \"before\": %.6f, \"after\": %.6f, \"typical_ratio\": %.4f,\n",
                    DATA_JSON_VERSION, part == DIFF_LINES ? "line" : "function",
                    metric_names[diff->views[AFTER]->selection->metric],
                    clock_seconds(diff->whole.at[BEFORE].ns),
                    clock_seconds(diff->whole.at[AFTER].ns), diff->judge.factor);
    struct fields fields = fields_of(&(struct diff_row){&(struct named_function){0}});
    data_start_rows(out, format, &fields);
    vector_each (row, part == DIFF_LINES ? &diff->lines : &diff->functions) {
        fields = fields_of(row);
        data_write_row(out, format, &fields);
    }
    data_end_rows(out, format);
}
