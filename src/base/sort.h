/* Sorting that keeps equal items in their order, so that a report is the same on every system. The
 * C library's qsort makes no such promise. */
#pragma once

#include <stddef.h>

void sort_items(void *items, size_t count, size_t item_size,
                int (*compare)(const void *a, const void *b));

/* Passes `state` on to `compare`. */
void sort_with(void *items, size_t count, size_t item_size,
               int (*compare)(const void *a, const void *b, void *state), void *state);
