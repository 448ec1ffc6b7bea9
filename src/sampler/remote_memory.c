#include "sampler/remote_memory.h"

enum { BLOCK_SIZE = 1024, LARGEST_VIEW = 8 << 20 };

/* A view that crosses a boundary gets a longer block of its own, so blocks may overlap. */
struct remote_block {
    struct transfer transfer; /* its address and size are the block's key */
    enum { BLOCK_UNREAD, BLOCK_READ, BLOCK_UNREADABLE } state;
    bool is_used;
};

#define KEY_SIZE offsetof(struct transfer, bytes)

/* Reads as far as the first block that is not mapped. */
static void fetch(struct remote_memory *remote, struct remote_block *blocks, size_t count)
{
    struct transfer transfers[TRANSFER_LIMIT];
    count = MIN(count, TRANSFER_LIMIT);
    for (size_t i = 0; i < count; i++)
        transfers[i] = blocks[i].transfer;
    int done = remote->target.operations->read(remote->target.pid, transfers, count);
    remote->is_forbidden |= done < 0;
    for (int i = 0; i < done; i++)
        blocks[i].state = BLOCK_READ;
}

static const void *view_slowly(struct remote_memory *remote, uintptr_t address, size_t size)
{
    if (address < MEMORY_NULL_PAGE || size > LARGEST_VIEW || address > INTPTR_MAX)
        return NULL;
    uintptr_t start = address & ~(uintptr_t)(BLOCK_SIZE - 1);
    remote->was_viewed = true;
    struct transfer there = {start, round_up(address + MAX(size, 1), BLOCK_SIZE) - start};
    struct remote_block *block =
        vector_at(&remote->blocks, table_intern(&remote->keys, &there, KEY_SIZE, NULL) - 1);
    if (!block->transfer.bytes)
        *block = (struct remote_block){{start, there.size, heap_array(there.size, 1)}};
    if (block->state == BLOCK_UNREAD)
        fetch(remote, block, 1);
    block->is_used = block->state == BLOCK_READ;
    if (!block->is_used)
        block->state = BLOCK_UNREADABLE;
    return block->is_used ? (const char *)block->transfer.bytes + (address - start) : NULL;
}

static const void *view(void *source, uintptr_t address, size_t size)
{
    struct remote_memory *remote = source;
    size_t offset = address % BLOCK_SIZE;
    struct recent_block *recent = &remote->recent[address / BLOCK_SIZE % REMOTE_RECENT];
    if (recent->bytes && recent->start == address - offset && size <= BLOCK_SIZE - offset)
        return recent->bytes + offset;
    const char *bytes = view_slowly(remote, address, size);
    if (bytes)
        *recent = (struct recent_block){address - offset, bytes - offset};
    return bytes;
}

struct memory remote_memory_source(struct remote_memory *remote)
{
    return (struct memory){view, remote};
}

static void keep_used(struct remote_memory *remote)
{
    table_deinit(&remote->keys);
    size_t kept = 0;
    vector_each (block, &remote->blocks) {
        if (block->is_used) {
            table_intern(&remote->keys, &block->transfer, KEY_SIZE, NULL);
            remote->blocks.items[kept++] = (struct remote_block){block->transfer};
        } else {
            free(block->transfer.bytes);
        }
    }
    remote->blocks.count = kept;
    remote->was_viewed = false;
}

void remote_memory_refresh(struct remote_memory *remote)
{
    memset(remote->recent, 0, sizeof remote->recent);
    if (remote->was_viewed)
        keep_used(remote);
    vector_each (block, &remote->blocks)
        block->state = BLOCK_UNREAD;
    for (size_t first = 0; first < remote->blocks.count; first += TRANSFER_LIMIT)
        fetch(remote, remote->blocks.items + first, remote->blocks.count - first);
}

void remote_memory_deinit(struct remote_memory *remote)
{
    vector_each (block, &remote->blocks)
        free(block->transfer.bytes);
    vector_deinit(&remote->blocks);
    table_deinit(&remote->keys);
}
