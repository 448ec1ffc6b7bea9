/* What an agent would tell of its process, worked out from outside. */
#pragma once

#include "backend/linux/collect/library_cache.h"
#include "backend/linux/process/rights.h"
#include "backend/linux/wire/channel.h"
#include "base/error.h"

struct target {
    struct entry_process process; /* its strings are for the decoder to free */
    struct rights rights;
    struct process_map map;
    struct r_internals internals;
    char *problem; /* why R's frames cannot be read, or NULL */

    /* The kernel gives each program that it starts some random bytes. */
    uintptr_t mark_address;
    uint64_t mark;
};

/* Fails if the process cannot be looked into. */
MUST_CHECK struct error *target_init(struct target *target, pid_t pid);

/* Whether the process still runs the same program. */
bool target_is_alive(const struct target *target);
