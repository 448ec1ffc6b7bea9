/* Walking a process's threads from the recorder, with the agent's own walker. */
#pragma once

#include "events/encoder.h"
#include "sampler/remote_memory.h"

/* Each has its own view of the memory, which keeps in step with what its walks read. */
struct remote_thread {
    int32_t tid;
    struct stack_bounds bounds;
    struct remote_memory memory;
};

/* What a walk needs only until the next one starts, in whichever process. Map it zeroed. */
struct remote_workspace {
    struct native_frame frames[MAIN_FRAME_LIMIT];
    struct stack_item items[MAIN_FRAME_LIMIT * ITEMS_A_FRAME];
    struct r_workspace r;
};

struct remote_walker {
    /* Where the line of the script's top level is: at an address, or in the variable `line` of one
     * of R's environments. Either may be 0. */
    uintptr_t script_line;
    r_object script_environment;
    struct r_runtime runtime;
    struct r_walker *r; /* NULL if the process has no R that can be walked */
    int32_t r_thread;   /* the main one, unless a program that embeds R runs it on another */
    bool is_r_thread_in_r;
    struct unwinder unwinder;
    struct item_buffer stack;
    struct address_space space;
};

struct remote_walker *remote_walker_create(int32_t pid, const struct process_map *map,
                                           const struct r_internals *internals,
                                           struct remote_workspace *workspace);
void remote_walker_destroy(struct remote_walker *walker);

/* Fills `stack`, and sends the definitions that it needs. The result is right only if the thread
 * stood still throughout. */
bool remote_walker_walk(struct remote_walker *walker, struct remote_thread *thread,
                        const struct registers *registers, const struct encoder *encoder);
