/* A bounds-checked reader of little-endian binary input. Signal-safe.
 *
 * Reading past the end gives zeros and sets `failed`, which stays set, so that a parser can read
 * a whole structure and check once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const unsigned char *at;
    const unsigned char *end;
    bool failed;
};

/* NULL `bytes` give a cursor that has already failed. */
static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    const unsigned char *start = bytes;
    return (struct cursor){start, start ? start + size : NULL, start == NULL};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* The next `size` bytes, or NULL. */
static inline const void *cursor_take(struct cursor *cursor, size_t size)
{
    if (cursor->failed || size > cursor_left(cursor)) {
        cursor->failed = true;
        cursor->at = cursor->end;
        return NULL;
    }
    const void *bytes = cursor->at;
    cursor->at += size;
    return bytes;
}

/* Copies the next `size` bytes to `out`, or zeroes it. */
static inline bool cursor_copy(struct cursor *cursor, void *out, size_t size)
{
    const void *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(out, bytes, size);
    else
        memset(out, 0, size);
    return bytes != NULL;
}

/* An integer of 1 to 8 bytes. */
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    cursor_copy(cursor, &value, size);
    return value;
}

static inline int64_t cursor_signed(struct cursor *cursor, size_t size)
{
    unsigned spare = 64 - 8 * (unsigned)size;
    return (int64_t)(cursor_unsigned(cursor, size) << spare) >> spare;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    return (uint8_t)cursor_unsigned(cursor, 1);
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64)
            value |= ~UINT64_C(0) << (shift + 7);
        return value;
    }
    cursor->failed = true;
    return 0;
}

static inline uint64_t cursor_uleb128(struct cursor *cursor)
{
    return cursor_leb128(cursor, false);
}

static inline int64_t cursor_sleb128(struct cursor *cursor)
{
    return (int64_t)cursor_leb128(cursor, true);
}

/* A NUL-terminated string, or "". */
static inline const char *cursor_string(struct cursor *cursor)
{
    const unsigned char *nul = cursor->failed ? NULL : memchr(cursor->at, 0, cursor_left(cursor));
    const char *string = cursor_take(cursor, nul ? (size_t)(nul - cursor->at) + 1 : SIZE_MAX);
    return string ? string : "";
}
