/* Text for a terminal. Whatever is written through these functions is made printable. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "base/vector.h"
#include "profile/metric.h"

enum {
    PAGE_DEFAULT_WIDTH = 80,
    PAGE_PIPE_WIDTH = 120,
    PAGE_LIST_INDENT = 2,
    GRID_COLUMN_LIMIT = 12
};

/* In a paragraph, a space that no line breaks at, so that a command can be pasted. */
#define PAGE_TIE "\xc2\xa0"

struct quoted_files;

struct page {
    size_t width;
    bool has_colour;
    size_t height;               /* of the terminal; 0 if there is none */
    bool speaks_r;               /* its reader has R's functions at hand, and not the options */
    struct quoted_files *quoted; /* if not NULL, it gets each file that the page has text from */
    struct text text;
    struct arena scratch; /* for strings that are on their way to the page */
};

/* One line, cut in the middle if it is too long. */
PRINTF_LIKE(2) void page_heading(struct page *page, const char *format, ...);

/* Lines that are broken at spaces. */
PRINTF_LIKE(2) void page_paragraph(struct page *page, const char *format, ...);

void page_bold_paragraph(struct page *page, const char *text);

/* A paragraph after a label, with its other lines indented as far. */
void page_hanging(struct page *page, const char *label, const char *text);

/* Items on indented lines, which are broken only between them. */
void page_list(struct page *page, const string_vector *items, const char *separator);

/* Likewise in at most `line_limit` lines: the first `head` items, "...", and as many of the last as
 * fit. */
void page_short_list(struct page *page, const string_vector *items, const char *separator,
                     size_t head, size_t line_limit);

size_t page_line_count(const struct page *page);
void page_blank_line(struct page *page);
void page_deinit(struct page *page);

/* "2.31 s" or "15 ms". */
const char *page_duration(struct page *page, uint64_t ns);
/* Likewise, down to "4.2 ns". */
const char *page_short_duration(struct page *page, double ns);

/* "1.25 GB" or "48 B", in powers of 1,000. */
const char *page_bytes(struct page *page, uint64_t bytes);

/* A duration, bytes or a number. */
const char *page_amount(struct page *page, enum metric metric, uint64_t amount);

/* "2.31 s of CPU time" or "48 B leaked". */
const char *page_measure(struct page *page, enum metric metric, uint64_t amount);

/* A share with `decimals`. What is not nothing never reads as 0%, nor what is not all as 100%. */
const char *page_percent(struct page *page, uint64_t part, uint64_t whole, int decimals);

/* "2,046". */
const char *page_number(struct page *page, uint64_t count);

/* "1 sample" or "2,046 samples". */
const char *page_count(struct page *page, uint64_t count, const char *noun);

/* `word`, quoted for a shell if it needs to be. */
const char *page_shell_word(struct page *page, const char *word);

/* Aligned columns. The first row is the heading, unless it lacks one. */
struct grid {
    /* A letter for each column: r and l align right and left; s is left, and may
     * lose its middle; c is left, and may lose its end; o is right, and is left out of a narrow
     * page. */
    const char *layout;
    const char *indent; /* of the rows below the heading */
    bool lacks_heading;
    string_vector cells;
};

/* Takes a string for each column; they must last until the grid is written. */
void grid_add_row(struct grid *grid, const char *const *cells);

#define GRID_ROW(grid, ...) grid_add_row(grid, (const char *[GRID_COLUMN_LIMIT]){__VA_ARGS__})

/* Writes the grid and frees it. */
void page_grid(struct page *page, struct grid *grid);
