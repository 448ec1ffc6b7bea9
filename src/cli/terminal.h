/* Standard output and standard error. */
#pragma once

#include <stdio.h>

#include "report/page.h"

/* A page that suits `stream`: as wide as its terminal or as COLUMNS, or else `width`. */
struct page terminal_page(FILE *stream, size_t width);

/* Writes the page and frees it. */
void terminal_show(FILE *stream, struct page *page);

/* One line on standard error, after "mixprof: ". */
PRINTF_LIKE(1) void terminal_remark(const char *format, ...);
