#include "report/terminal_text.h"

#include <math.h>

#include "base/clock.h"

#define BOLD "\x1b[1m"
#define PLAIN "\x1b[0m"

enum { COLUMN_GAP = 2, COMFORTABLE_COLUMN = 16, NARROWEST_COLUMN = 6 };

static const char *printable(struct page *page, const char *string)
{
    struct text text = {0};
    text_append_printable(&text, string);
    const char *kept = arena_string(&page->scratch, text_string(&text));
    text_deinit(&text);
    return kept;
}

__attribute__((format(printf, 2, 0))) static const char *
format_printable(struct page *page, const char *format, va_list arguments)
{
    struct text text = {0};
    text_vformat(&text, format, arguments);
    const char *kept = printable(page, text_string(&text));
    text_deinit(&text);
    return kept;
}

static void set_style(struct page *page, const char *style)
{
    if (page->has_colour)
        text_append(&page->text, style);
}

void page_heading(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_style(page, BOLD);
    text_append_fitted(&page->text, format_printable(page, format, arguments), page->width);
    set_style(page, PLAIN);
    page_blank_line(page);
    va_end(arguments);
}

/* Writes printable items. A separator at the end of a line loses its trailing spaces. */
static void flow(struct page *page, const string_vector *items, const char *separator,
                 size_t indent)
{
    size_t mark = strlen(separator);
    while (mark > 0 && separator[mark - 1] == ' ')
        mark--;
    size_t used = 0;
    vector_each (item, items) {
        size_t width = text_width(*item);
        if (used > 0 && used + strlen(separator) + width + mark > page->width) {
            text_format(&page->text, "%.*s\n", (int)mark, separator);
            used = 0;
        }
        if (used == 0)
            text_repeat(&page->text, ' ', indent);
        else
            text_append(&page->text, separator);
        used += (used == 0 ? indent : strlen(separator)) + width;
        /* A word of a paragraph may be a path, which is no use unless it is whole. */
        text_append_fitted(&page->text, *item, indent ? page->width - indent - mark : SIZE_MAX);
    }
    page_blank_line(page);
}

void page_paragraph(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *rest = (char *)format_printable(page, format, arguments);
    va_end(arguments);
    string_vector words = {0};
    for (char *word; (word = strsep(&rest, " "));) {
        for (char *tie = word; (tie = strstr(tie, PAGE_TIE)); *tie = ' ')
            memmove(tie, tie + 1, strlen(tie));
        vector_push(&words, word);
    }
    flow(page, &words, " ", 0);
    vector_deinit(&words);
}

void page_bold_paragraph(struct page *page, const char *text)
{
    set_style(page, BOLD);
    page_paragraph(page, "%s", text);
    text_truncate(&page->text, page->text.count - 1);
    set_style(page, PLAIN);
    page_blank_line(page);
}

void page_hanging(struct page *page, const char *label, const char *text)
{
    int width = (int)strlen(label);
    struct page wrapped = {page->width - strlen(label)};
    page_paragraph(&wrapped, "%s", text);
    for (char *rest = wrapped.text.items, *line; (line = strsep(&rest, "\n")) && rest; label = "")
        text_format(&page->text, "%-*s%s\n", width, label, line);
    page_deinit(&wrapped);
}

void page_list(struct page *page, const string_vector *items, const char *separator)
{
    string_vector shown = {0};
    vector_each (item, items)
        vector_push(&shown, printable(page, *item));
    flow(page, &shown, separator, PAGE_LIST_INDENT);
    vector_deinit(&shown);
}

void page_short_list(struct page *page, const string_vector *items, const char *separator,
                     size_t head, size_t line_limit)
{
    /* No more than this many could fit, however short they are. */
    size_t most = line_limit * page->width / (strlen(separator) + 1);
    struct page trial = {page->width};
    string_vector kept = {0};
    for (size_t skipped = items->count - MIN(items->count, most);; skipped++) {
        kept.count = 0;
        for (size_t i = 0; i < items->count; i += i == head && skipped > 0 ? skipped : 1)
            vector_push(&kept, i == head && skipped > 0 ? "..." : items->items[i]);
        page_deinit(&trial);
        page_list(&trial, &kept, separator);
        if (page_line_count(&trial) <= line_limit || head + skipped + 1 >= items->count)
            break;
    }
    text_append(&page->text, text_string(&trial.text));
    page_deinit(&trial);
    vector_deinit(&kept);
}

size_t page_line_count(const struct page *page)
{
    size_t count = 0;
    for (size_t i = 0; i < page->text.count; i++)
        count += page->text.items[i] == '\n';
    return count;
}

void page_blank_line(struct page *page)
{
    text_append(&page->text, "\n");
}

void page_deinit(struct page *page)
{
    text_deinit(&page->text);
    arena_deinit(&page->scratch);
}

const char *page_duration(struct page *page, uint64_t ns)
{
    double seconds = clock_seconds(ns);
    if (seconds < 0.9995)
        return arena_format(&page->scratch, "%.*f ms", ns > 0 && ns < NS_PER_MS, seconds * 1000);
    return arena_format(&page->scratch, "%.*f s", seconds < 100 ? 2 : 0, seconds);
}

const char *page_short_duration(struct page *page, double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        ns /= 1000;
    return arena_format(&page->scratch, "%.*f %s", ns < 9.95, ns, units[unit]);
}

const char *page_bytes(struct page *page, uint64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    double value = (double)bytes;
    for (; value >= 999.5; unit++)
        value /= 1000;
    return arena_format(&page->scratch, "%.*f %s",
                        unit == 0 ? 0 : (value < 99.95) + (value < 9.995), value, units[unit]);
}

const char *page_amount(struct page *page, enum metric metric, uint64_t amount)
{
    if (metrics[metric].unit == UNIT_COUNT)
        return page_number(page, amount);
    return (metrics[metric].unit == UNIT_BYTES ? page_bytes : page_duration)(page, amount);
}

const char *page_measure(struct page *page, enum metric metric, uint64_t amount)
{
    const char *phrase = metrics[metric].phrase;
    int length = (int)strlen(phrase) - (metric == METRIC_ALLOCS && amount == 1);
    return arena_format(&page->scratch, "%s %.*s", page_amount(page, metric, amount), length,
                        phrase);
}

const char *page_percent(struct page *page, uint64_t part, uint64_t whole, int decimals)
{
    double unit = pow(10, -decimals);
    double percent = whole ? 100.0 * (double)part / (double)whole : 0;
    if (part > 0 && percent < unit / 2)
        return arena_format(&page->scratch, "<%.*f%%", decimals, unit);
    if (part < whole)
        percent = MIN(percent, 100 - unit);
    return arena_format(&page->scratch, "%.*f%%", decimals, percent);
}

const char *page_number(struct page *page, uint64_t count)
{
    struct text text = {0};
    text_append_count(&text, count);
    const char *result = arena_string(&page->scratch, text_string(&text));
    text_deinit(&text);
    return result;
}

const char *page_count(struct page *page, uint64_t count, const char *noun)
{
    return arena_format(&page->scratch, "%s %s%s", page_number(page, count), noun,
                        count == 1 ? "" : "s");
}

const char *page_shell_word(struct page *page, const char *word)
{
    static const char safe[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./%@";
    if (word[0] && !word[strspn(word, safe)])
        return word;
    struct text text = {0};
    for (; *word; word++)
        text_append_bytes(&text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    const char *quoted = arena_format(&page->scratch, "'%s'", text_string(&text));
    text_deinit(&text);
    return quoted;
}

void grid_add_row(struct grid *grid, const char *const *cells)
{
    for (size_t i = 0; grid->layout[i]; i++)
        vector_push(&grid->cells, cells[i] ? cells[i] : "");
}

/* Narrows the widest of the columns that may shrink, down to `least`, and says whether all fit. */
static bool shrink_columns(const char *layout, size_t *widths, size_t room, size_t least)
{
    size_t total = 0;
    for (size_t i = 0; layout[i]; i++)
        total += widths[i] ? widths[i] + COLUMN_GAP : 0;
    for (; total > room + COLUMN_GAP; total--) {
        size_t *widest = NULL;
        for (size_t i = 0; layout[i]; i++)
            if (strchr("sc", layout[i]) && widths[i] > least && (!widest || widths[i] > *widest))
                widest = &widths[i];
        if (!widest)
            return false;
        --*widest;
    }
    return true;
}

static void fit_columns(const char *layout, size_t *widths, size_t room)
{
    size_t trial[GRID_COLUMN_LIMIT] = {0};
    for (size_t i = 0; layout[i]; i++)
        trial[i] = widths[i] = MIN(widths[i], room);
    bool has_room = shrink_columns(layout, trial, room, COMFORTABLE_COLUMN);
    for (size_t i = 0; layout[i]; i++)
        widths[i] = layout[i] == 'o' && !has_room ? 0 : widths[i];
    shrink_columns(layout, widths, room, NARROWEST_COLUMN);
}

static void write_row(struct page *page, const char *layout, const char *const *cells,
                      const size_t *widths)
{
    size_t owed = 0; /* spaces, which are written only if something follows */
    for (size_t i = 0; layout[i]; i++) {
        bool is_right = strchr("ro", layout[i]);
        struct text cell = {0};
        if (widths[i] == 0)
            continue;
        (layout[i] == 'c' ? text_append_cut : text_append_fitted)(&cell, cells[i], widths[i]);
        size_t padding = widths[i] - MIN(widths[i], text_width(text_string(&cell)));
        owed += is_right ? padding : 0;
        if (cell.count > 0) {
            text_repeat(&page->text, ' ', owed);
            text_append(&page->text, text_string(&cell));
            owed = 0;
        }
        owed += COLUMN_GAP + (is_right ? 0 : padding);
        text_deinit(&cell);
    }
}

void page_grid(struct page *page, struct grid *grid)
{
    size_t count = MAX(strlen(grid->layout), 1);
    size_t widths[GRID_COLUMN_LIMIT] = {0};
    for (size_t i = 0; i < grid->cells.count; i++) {
        const char **cell = &grid->cells.items[i];
        if (grid->indent && (i >= count || grid->lacks_heading) && i % count == 0)
            *cell = arena_format(&page->scratch, "%s%s", grid->indent, *cell);
        *cell = printable(page, *cell);
        widths[i % count] = MAX(widths[i % count], text_width(*cell));
    }
    fit_columns(grid->layout, widths, page->width);
    for (size_t i = 0; i < grid->cells.count; i += count) {
        bool is_heading = i == 0 && !grid->lacks_heading;
        set_style(page, is_heading ? BOLD : "");
        write_row(page, grid->layout, &grid->cells.items[i], widths);
        set_style(page, is_heading ? PLAIN : "");
        page_blank_line(page);
    }
    vector_deinit(&grid->cells);
}
