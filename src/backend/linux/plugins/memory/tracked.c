#include "backend/linux/plugins/memory/tracked.h"

#include <stddef.h>
#include <sys/mman.h>

#include "base/guest.h"

/* An address has one bucket in each level, and takes the first with room. A level is touched only
 * when those before it are filling up. */
enum { BUCKET_SIZE = 8, FIRST_LEVEL_BITS = 11, LEVEL_STEP = 2, LEVELS = 5, PAGE_SIZE = 4096 };
enum { BUCKET_COUNT = ((1 << LEVEL_STEP * LEVELS) / ((1 << LEVEL_STEP) - 1)) << FIRST_LEVEL_BITS };

_Alignas(PAGE_SIZE) _Atomic uint16_t tracked_filter[1 << TRACKED_FILTER_BITS];
static _Alignas(PAGE_SIZE) _Atomic uintptr_t buckets[BUCKET_COUNT][BUCKET_SIZE];
static atomic_uint levels_used;
static atomic_bool has_overflowed;

/* Replaces the first `from` in one level's bucket with `to`. */
static bool replace(const void *block, unsigned level, uintptr_t from, uintptr_t to)
{
    size_t first = ((1U << LEVEL_STEP * level) / ((1 << LEVEL_STEP) - 1)) << FIRST_LEVEL_BITS;
    uint64_t hash = tracked_hash(block);
    hash = tracked_hash((const void *)(hash ^ hash >> 32));
    _Atomic uintptr_t *bucket =
        buckets[first + (hash >> (64 - FIRST_LEVEL_BITS - LEVEL_STEP * level))];
    for (int i = 0; i < BUCKET_SIZE; i++) {
        uintptr_t expected = from;
        if (bucket[i] == from && atomic_compare_exchange_strong(&bucket[i], &expected, to))
            return true;
    }
    return false;
}

/* A library that is not hooked may have freed an earlier block at this address. */
bool tracked_add(const void *block)
{
    tracked_remove(block);
    for (unsigned level = 0; level < LEVELS; level++)
        if (replace(block, level, 0, (uintptr_t)block)) {
            levels_used |= 1U << level;
            ++*tracked_count(block);
            return true;
        }
    return false;
}

bool tracked_has_overflowed(void)
{
    return atomic_exchange(&has_overflowed, true);
}

bool tracked_remove_slowly(const void *block)
{
    for (unsigned level = 0; levels_used >> level != 0; level++)
        if (replace(block, level, (uintptr_t)block, 0)) {
            --*tracked_count(block);
            return true;
        }
    return false;
}

void tracked_clear(void)
{
    if (atomic_exchange(&levels_used, 0) == 0)
        return;
    madvise((void *)tracked_filter, sizeof tracked_filter, MADV_DONTNEED);
    madvise((void *)buckets, sizeof buckets, MADV_DONTNEED);
    has_overflowed = false;
}
