/* Heap allocation for the mixprof executable. Running out of memory ends it with a message, unless
 * it has planned for that. */
#pragma once

#include "base/macros.h"

/* Zeroed memory for `count` items. Never NULL. */
__attribute__((returns_nonnull)) void *heap_array(size_t count, size_t item_size);
__attribute__((returns_nonnull)) void *heap_resize(void *block, size_t count, size_t item_size);
__attribute__((returns_nonnull)) char *heap_string(const char *string);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *heap_format(const char *format, ...);

#define HEAP_NEW(type) ((type *)heap_array(1, sizeof(type)))

/* Sets aside some memory, unless that is done already, and fails if there is not that much. The
 * first allocation that fails gets it, so that there is time to save the work. */
bool heap_keep_reserve(void);

/* For an allocation that has failed, before it is tried again: frees the reserve. If there is none,
 * it does not return. */
void heap_make_room(void);

/* `handler` is called in place of the usual message and exit, and must not return. */
void heap_on_exhaustion(void (*handler)(void));
