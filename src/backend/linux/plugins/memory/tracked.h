/* The addresses of the sampled blocks that are live. Any thread may use the set, with no lock.
 *
 * Nearly every address that is freed is not in it, which a small table of counts tells at once. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { TRACKED_FILTER_BITS = 15 };

extern _Atomic uint16_t tracked_filter[1 << TRACKED_FILTER_BITS];

static inline uint64_t tracked_hash(const void *block)
{
    return (uintptr_t)block * 0x9e3779b97f4a7c15U;
}

static inline _Atomic uint16_t *tracked_count(const void *block)
{
    return &tracked_filter[tracked_hash(block) >> (64 - TRACKED_FILTER_BITS)];
}

/* Fails if there is no room. That takes some hundreds of gigabytes of live blocks. */
bool tracked_add(const void *block);

/* Whether this has been asked before, since the set was cleared. */
bool tracked_has_overflowed(void);

bool tracked_remove_slowly(const void *block);

/* Says whether it was there. */
static inline bool tracked_remove(const void *block)
{
    return atomic_load_explicit(tracked_count(block), memory_order_relaxed) != 0 &&
           tracked_remove_slowly(block);
}

/* No other thread may be using the set. */
void tracked_clear(void);
