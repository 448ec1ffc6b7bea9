/* The libraries that stacks pass through. Each is copied at its first sample, with the sources that
 * may go with it: Windows keeps a file while it is loaded, but R deletes what it has compiled as it
 * ends. Processes that load the same file share one copy. */
#pragma once

#include "base/table.h"
#include "events/event_queue.h"
#include "sampler/target.h"

/* Set `queue` in a zeroed one. It must outlive the decoder. */
struct libraries {
    struct event_queue *queue;
    struct table keys;
    VECTOR(struct entry_library) copies;
};

/* Hands the decoder the library that `target` has as `module`, unless it has that already. */
void libraries_offer(struct libraries *libraries, const struct target *target,
                     struct event_module module, const char *path);
void libraries_deinit(struct libraries *libraries);
