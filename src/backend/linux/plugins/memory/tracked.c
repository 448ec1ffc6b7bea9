#include "backend/linux/plugins/memory/tracked.h"

#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"

#include "base/guest.h"

/* An address has one bucket in each level, and takes the first with room. A level is touched only
 * when those before it are filling up. */
enum { BUCKET_SIZE = 8, FIRST_LEVEL_BITS = 11, LEVEL_STEP = 2, LEVELS = 5, CACHE_LINE = 64 };
enum { BUCKET_COUNT = ((1 << LEVEL_STEP * LEVELS) / ((1 << LEVEL_STEP) - 1)) << FIRST_LEVEL_BITS };

_Atomic uint16_t tracked_filter[1 << TRACKED_FILTER_BITS];
static _Alignas(CACHE_LINE) _Atomic uintptr_t buckets[BUCKET_COUNT][BUCKET_SIZE];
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

/* Whole pages are given back. Those at the ends are shared with other variables. */
static void zero(void *array, size_t size)
{
    size_t page = (size_t)getpagesize();
    size_t before = MIN(-(uintptr_t)array % page, size);
    size_t whole = (size - before) / page * page;
    char *pages = (char *)array + before;
    memset(array, 0, before);
    if (madvise(pages, whole, MADV_DONTNEED) != 0)
        memset(pages, 0, whole);
    memset(pages + whole, 0, size - before - whole);
}

void tracked_clear(void)
{
    if (atomic_exchange(&levels_used, 0) == 0)
        return;
    zero((void *)tracked_filter, sizeof tracked_filter);
    zero((void *)buckets, sizeof buckets);
    has_overflowed = false;
}
