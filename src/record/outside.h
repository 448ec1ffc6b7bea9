/* Walking a process's main thread from the recorder, with the agent's own walker. */
#pragma once

#include "record/remote.h"
#include "wire/channel.h"
#include "wire/encoder.h"

struct outside {
    struct remote remote;
    uintptr_t script_line;
    struct r_runtime runtime;
    struct r_walker *r; /* NULL if the process has no R that can be walked */
    struct unwinder unwinder;
    struct item_buffer stack;
    struct address_space space;
};

struct outside *outside_create(pid_t pid, const struct process_map *map,
                               const struct r_internals *internals);
void outside_destroy(struct outside *outside);

/* Fills `stack`, and sends the definitions that it needs. The result is right only if the thread
 * stood still throughout. */
bool outside_walk(struct outside *outside, const struct registers *registers,
                  const struct encoder *encoder);
