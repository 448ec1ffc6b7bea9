/* Heap allocation for the mixprof executable. Running out of memory ends it with a message. */
#pragma once

#include "base/macros.h"

/* Zeroed memory for `count` items. Never NULL. */
__attribute__((returns_nonnull)) void *heap_array(size_t count, size_t item_size);
__attribute__((returns_nonnull)) void *heap_resize(void *block, size_t count, size_t item_size);
__attribute__((returns_nonnull)) char *heap_string(const char *string);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *heap_format(const char *format, ...);

/* Zeroed and page-aligned memory that costs nothing until it is touched. Freeing accepts NULL. */
__attribute__((returns_nonnull)) void *heap_pages(size_t size);
void heap_free_pages(void *pages, size_t size);

#define HEAP_NEW(type) ((type *)heap_array(1, sizeof(type)))
