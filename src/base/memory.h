/* Where the walker reads from: this process, another one, or a file's image. Signal-safe.
 *
 * Reading this process is a plain load, and may fault: whoever runs the walker there must catch
 * the fault (see walker.h). Any other source reports a bad address by returning NULL. */
#pragma once

#include "base/cursor.h"

struct memory {
    /* NULL for this process. The bytes stay valid until the walk ends. */
    const void *(*view)(void *source, uintptr_t address, size_t size);
    void *source;
};

enum { MEMORY_NULL_PAGE = 4096 };

static inline const void *memory_view(const struct memory *memory, uintptr_t address, size_t size)
{
    if (address < MEMORY_NULL_PAGE && !memory->view)
        return NULL;
    return memory->view ? memory->view(memory->source, address, size) : (const void *)address;
}

static inline struct cursor memory_cursor(const struct memory *memory, uintptr_t address,
                                          size_t size)
{
    return cursor_over(memory_view(memory, address, size), size);
}

static inline bool memory_copy(const struct memory *memory, uintptr_t address, void *out,
                               size_t size)
{
    const void *bytes = memory_view(memory, address, size);
    if (bytes)
        memcpy(out, bytes, size);
    return bytes != NULL;
}

/* The word at `address`, or 0 if it cannot be read. */
static inline uintptr_t memory_word(const struct memory *memory, uintptr_t address)
{
    uintptr_t word = 0;
    memory_copy(memory, address, &word, sizeof word);
    return word;
}

static inline int32_t memory_int(const struct memory *memory, uintptr_t address)
{
    int32_t value = 0;
    memory_copy(memory, address, &value, sizeof value);
    return value;
}

/* Bytes that need not end in a NUL. */
struct span {
    const char *bytes;
    size_t size;
};

/* The C string at `address`, or an empty span if it is unreadable or longer than `limit`. */
static inline struct span memory_string(const struct memory *memory, uintptr_t address,
                                        size_t limit)
{
    for (size_t size = 0; size <= limit; size++) {
        const char *last = memory_view(memory, address + size, 1);
        if (!last)
            break;
        const char *bytes = *last == '\0' ? memory_view(memory, address, size + 1) : NULL;
        if (bytes)
            return (struct span){bytes, size};
    }
    return (struct span){"", 0};
}

static inline bool span_equals(struct span span, const char *string)
{
    return span.size == strlen(string) && memcmp(span.bytes, string, span.size) == 0;
}
