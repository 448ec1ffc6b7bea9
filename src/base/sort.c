#include "base/sort.h"

#include <stdlib.h>

#include "base/heap.h"

struct sorter {
    size_t item_size;
    int (*compare)(const void *a, const void *b, void *state);
    void *state;
    char *spare; /* room for half of the items */
};

static void merge_sort(const struct sorter *sorter, char *items, size_t count)
{
    if (count < 2)
        return;
    size_t size = sorter->item_size;
    size_t half = count / 2;
    char *right = items + half * size;
    merge_sort(sorter, items, half);
    merge_sort(sorter, right, count - half);
    if (sorter->compare(right - size, right, sorter->state) <= 0)
        return;
    char *left = memcpy(sorter->spare, items, half * size);
    const char *left_end = left + half * size;
    const char *right_end = items + count * size;
    for (; left < left_end; items += size) {
        bool takes_right = right < right_end && sorter->compare(left, right, sorter->state) > 0;
        char **next = takes_right ? &right : &left;
        memcpy(items, *next, size);
        *next += size;
    }
}

void sort_with(void *items, size_t count, size_t item_size,
               int (*compare)(const void *a, const void *b, void *state), void *state)
{
    if (count < 2)
        return;
    struct sorter sorter = {item_size, compare, state, heap_resize(NULL, count / 2, item_size)};
    merge_sort(&sorter, items, count);
    free(sorter.spare);
}

static int compare_plainly(const void *a, const void *b, void *state)
{
    int (**compare)(const void *, const void *) = state;
    return (*compare)(a, b);
}

void sort_items(void *items, size_t count, size_t item_size,
                int (*compare)(const void *a, const void *b))
{
    sort_with(items, count, item_size, compare_plainly, &compare);
}
