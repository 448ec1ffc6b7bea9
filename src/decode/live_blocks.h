/* One process's recorded blocks that are live, by address. A zeroed set is empty.
 *
 * The usual table cannot delete, and here nearly every key is deleted soon. */
#pragma once

#include "base/macros.h"

struct block {
    uintptr_t address; /* never 0 */
    uint64_t size;
    uint64_t time_ns;
    uint32_t interval; /* as in its event */
    uint32_t count;    /* of the blocks that it stands for */
    uint32_t batch;
};

struct live_blocks {
    struct block *slots;
    size_t capacity;
    size_t count;
};

/* No block may have its address. */
void live_blocks_add(struct live_blocks *blocks, const struct block *block);

/* Takes out the block at `address`, if there is one. */
bool live_blocks_take(struct live_blocks *blocks, uintptr_t address, struct block *block);

void live_blocks_deinit(struct live_blocks *blocks);
