/* Writing compact JSON into a text. Commas look after themselves.
 *
 * Each function that takes a `key` writes a member of an object, or with NULL an item of an array.
 */
#pragma once

#include "base/text.h"

/* `bracket` is { or [, and json_close takes its partner. */
void json_open(struct text *out, const char *key, char bracket);
void json_close(struct text *out, char bracket);

/* NULL is null. */
void json_string(struct text *out, const char *key, const char *string);

/* The same, after text_append_printable. */
void json_printable(struct text *out, const char *key, const char *string);

void json_integer(struct text *out, const char *key, int64_t number);
void json_flag(struct text *out, const char *key, bool flag);
