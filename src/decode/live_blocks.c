#include "decode/live_blocks.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/heap.h"

enum { FIRST_CAPACITY = 64 };

static size_t home_of(const struct live_blocks *blocks, uintptr_t address)
{
    return hash_word(0, address) & (blocks->capacity - 1);
}

/* The slot that has `address`, or the empty one where it belongs. */
static size_t find_slot(const struct live_blocks *blocks, uintptr_t address)
{
    size_t i = home_of(blocks, address);
    while (blocks->slots[i].address != 0 && blocks->slots[i].address != address)
        i = (i + 1) & (blocks->capacity - 1);
    return i;
}

static void grow(struct live_blocks *blocks)
{
    struct live_blocks old = *blocks;
    blocks->capacity = MAX(2 * old.capacity, FIRST_CAPACITY);
    blocks->slots = heap_array(blocks->capacity, sizeof *blocks->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].address != 0)
            blocks->slots[find_slot(blocks, old.slots[i].address)] = old.slots[i];
    free(old.slots);
}

void live_blocks_add(struct live_blocks *blocks, const struct block *block)
{
    if (++blocks->count > blocks->capacity / 4 * 3)
        grow(blocks);
    blocks->slots[find_slot(blocks, block->address)] = *block;
}

/* Each block after the gap moves back into it, unless that would put it before its home. */
bool live_blocks_take(struct live_blocks *blocks, uintptr_t address, struct block *block)
{
    size_t mask = blocks->capacity - 1;
    size_t gap = blocks->count > 0 ? find_slot(blocks, address) : 0;
    if (blocks->count == 0 || blocks->slots[gap].address == 0)
        return false;
    *block = blocks->slots[gap];
    for (size_t i = (gap + 1) & mask; blocks->slots[i].address != 0; i = (i + 1) & mask)
        if (((i - home_of(blocks, blocks->slots[i].address)) & mask) >= ((i - gap) & mask)) {
            blocks->slots[gap] = blocks->slots[i];
            gap = i;
        }
    blocks->slots[gap].address = 0;
    blocks->count--;
    return true;
}

void live_blocks_deinit(struct live_blocks *blocks)
{
    free(blocks->slots);
    *blocks = (struct live_blocks){0};
}
