/* A flat table for people to read. */
#pragma once

#include "report/terminal_text.h"
#include "report/rows.h"

/* Writes the first `limit` rows, or all if that is 0. */
void rows_write_text(struct page *page, const struct rows *rows, size_t limit);

/* Says how much of the profile the view's selection kept, if it is a narrow one. */
void write_selection_share(struct page *page, const struct view *view);

/* "2.31 s of CPU time in 2,046 samples". */
const char *describe_view_total(struct page *page, const struct view *view);

/* Says both. */
void write_view_total(struct page *page, const struct view *view);
