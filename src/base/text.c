#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/system.h"
#include "base/vector.h"

enum { NOT_A_CHARACTER = -1, LAST_CHARACTER = 0x10ffff };

static const char ellipsis[] = "...";

/* Adds `size` bytes for the caller to fill. */
static char *extend(struct text *text, size_t size)
{
    vector_reserve(text, text->count + size + 1);
    text->count += size;
    text->items[text->count] = '\0';
    return text->items + text->count - size;
}

void text_append_bytes(struct text *text, const void *bytes, size_t size)
{
    if (size > 0)
        memcpy(extend(text, size), bytes, size);
}

void text_append(struct text *text, const char *string)
{
    text_append_bytes(text, string, strlen(string));
}

void text_repeat(struct text *text, char character, size_t count)
{
    memset(extend(text, count), character, count);
}

void text_vformat(struct text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    if (length > 0)
        vsnprintf(extend(text, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_truncate(struct text *text, size_t count)
{
    if (count >= text->count)
        return;
    text->count = count;
    text->items[count] = '\0';
}

const char *text_string(const struct text *text)
{
    return text->items ? text->items : "";
}

char *text_release(struct text *text)
{
    extend(text, 0);
    char *string = text->items;
    *text = (struct text){0};
    return string;
}

void text_deinit(struct text *text)
{
    vector_deinit(text);
}

/* Decodes the character at `string`, and returns its length. A bad byte has length 1. */
static size_t decode(const char *string, int32_t *character)
{
    static const int32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    *character = bytes[0] < 0x80 ? bytes[0] : NOT_A_CHARACTER;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 1;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    int32_t c = bytes[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 1;
        c = c << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = c >= 0xd800 && c <= 0xdfff;
    if (c < least_of_length[length] || c > LAST_CHARACTER || is_surrogate)
        return 1;
    *character = c;
    return length;
}

static bool is_control(int32_t c)
{
    bool reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return c < ' ' || (c >= 0x7f && c < 0xa0) || reorders;
}

void text_append_printable(struct text *text, const char *string)
{
    while (*string) {
        int32_t c;
        size_t length = decode(string, &c);
        if (!is_control(c))
            text_append_bytes(text, string, length);
        else if (length == 1)
            text_format(text, "\\x%02x", (unsigned char)*string);
        else
            text_format(text, "\\u%04x", (unsigned)c);
        string += length;
    }
}

void text_append_replacing(struct text *text, const char *string, char substitute)
{
    while (*string) {
        int32_t c;
        size_t length = decode(string, &c);
        text_append_bytes(text, is_control(c) ? &substitute : string, is_control(c) ? 1 : length);
        string += length;
    }
}

void text_append_json(struct text *text, const char *string)
{
    text_append(text, "\"");
    while (*string) {
        int32_t c;
        size_t length = decode(string, &c);
        if (c == '"' || c == '\\')
            text_format(text, "\\%c", *string);
        else if (is_control(c))
            text_format(text, "\\u%04x", c == NOT_A_CHARACTER ? 0xfffdU : (unsigned)c);
        else
            text_append_bytes(text, string, length);
        string += length;
    }
    text_append(text, "\"");
}

/* Passes over one character and returns its columns. */
static size_t step(const char **string)
{
    int32_t c;
    *string += decode(*string, &c);
    return c == NOT_A_CHARACTER ? 1 : character_width((uint32_t)c);
}

size_t text_width(const char *string)
{
    size_t width = 0;
    while (*string)
        width += step(&string);
    return width;
}

/* The end of the longest prefix that fits in `width` columns. */
static const char *prefix_end(const char *string, size_t width)
{
    for (const char *next = string; *string; string = next) {
        size_t columns = step(&next);
        if (columns > width)
            break;
        width -= columns;
    }
    return string;
}

void text_append_fitted(struct text *text, const char *string, size_t width)
{
    size_t whole = text_width(string);
    if (whole <= width) {
        text_append(text, string);
        return;
    }
    size_t room = width - MIN(width, strlen(ellipsis));
    text_append_bytes(text, string, (size_t)(prefix_end(string, room / 2) - string));
    text_append(text, ellipsis);
    while (whole > room - room / 2)
        whole -= step(&string);
    text_append(text, string);
}

void text_append_cut(struct text *text, const char *string, size_t width)
{
    bool fits = text_width(string) <= width;
    size_t room = fits ? width : width - MIN(width, strlen(ellipsis));
    text_append_bytes(text, string, (size_t)(prefix_end(string, room) - string));
    text_append(text, fits ? "" : ellipsis);
}

void text_append_count(struct text *text, uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < length; i++)
        text_format(text, "%s%c", i > 0 && (length - i) % 3 == 0 ? "," : "", digits[i]);
}
