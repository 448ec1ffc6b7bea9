/* Another process's memory, as a source for the walker.
 *
 * It is read in blocks, which last for one walk. A walk reads much the same as the one before it,
 * so those blocks are fetched together at the start, in one system call. */
#pragma once

#include "base/table.h"
#include "sampler/target.h"

enum { REMOTE_RECENT = 32 };

/* Set `target` in a zeroed one. */
struct remote_memory {
    struct target target;
    bool is_forbidden;
    bool was_viewed;
    struct table keys;
    VECTOR(struct remote_block) blocks;
    struct recent_block {
        uintptr_t start;
        const char *bytes;
    } recent[REMOTE_RECENT];
};

struct memory remote_memory_source(struct remote_memory *remote);

/* Starts a walk: all that was viewed before is gone. A second call in a row takes much less time,
 * since the caches are then warm. */
void remote_memory_refresh(struct remote_memory *remote);

void remote_memory_deinit(struct remote_memory *remote);
