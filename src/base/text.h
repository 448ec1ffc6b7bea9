/* A growable string, and what it takes to show untrusted text. A zeroed text is empty.
 *
 * Text is UTF-8. Call text_use_utf8 once, before the functions on widths. */
#pragma once

#include <stdarg.h>

#include "base/macros.h"

struct text {
    char *items;
    size_t count;
    size_t capacity;
};

void text_use_utf8(void);

void text_append_bytes(struct text *text, const void *bytes, size_t size);
void text_append(struct text *text, const char *string);
void text_repeat(struct text *text, char character, size_t count);
PRINTF_LIKE(2) void text_format(struct text *text, const char *format, ...);
VPRINTF_LIKE(2) void text_vformat(struct text *text, const char *format, va_list arguments);
void text_truncate(struct text *text, size_t count);

/* Never NULL. Valid until the text changes. */
const char *text_string(const struct text *text);

/* Hands the string to the caller, who frees it, and empties the text. */
char *text_release(struct text *text);
void text_deinit(struct text *text);

/* Appends `string` so that it is harmless on a terminal: control characters, the marks that
 * reorder text and bytes that are not UTF-8 become escapes such as \x1b. */
void text_append_printable(struct text *text, const char *string);

/* As text_append_printable, but with `substitute` in place of each escape. */
void text_append_replacing(struct text *text, const char *string, char substitute);

/* Appends `string` as a quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void text_append_json(struct text *text, const char *string);

/* The terminal columns that printable text takes. */
size_t text_width(const char *string);

/* Appends printable text in at most `width` columns, with "..." for what is cut from the middle. */
void text_append_fitted(struct text *text, const char *string, size_t width);

/* Likewise, but cut from the end. */
void text_append_cut(struct text *text, const char *string, size_t width);

/* Appends 1234567 as "1,234,567". */
void text_append_count(struct text *text, uint64_t count);
