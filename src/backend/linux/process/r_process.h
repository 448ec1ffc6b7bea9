/* Finding R in a process that has no agent: its library, version and variables, and the main stack.
 */
#pragma once

#include "backend/linux/collect/library_cache.h"
#include "backend/linux/process/rights.h"
#include "backend/linux/process/roots.h"
#include "base/error.h"
#include "sampler/target.h"

struct r_process {
    struct entry_process process; /* its strings are for the decoder to free */
    struct roots roots;
    struct rights rights;
    struct process_map map;
    struct r_internals internals;
    char *problem; /* why R's frames cannot be read, or NULL */
    struct target target;
};

/* Fails if the process cannot be looked into. */
MUST_CHECK struct error *r_process_init(struct r_process *found, pid_t pid);
