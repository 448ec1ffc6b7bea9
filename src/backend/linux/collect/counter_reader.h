/* Reads one process's counters, and puts what is new in the journal. They are not trusted. */
#pragma once

#include "backend/linux/collect/planner.h"
#include "backend/linux/wire/channel.h"
#include "backend/linux/wire/counters.h"

/* Set the first three fields in a zeroed one. */
struct reaper {
    struct planner *planner;
    struct journal *journal;
    uint32_t stream;
    struct counters *counters; /* NULL until the process has handed them over */
    VECTOR(uint64_t) reaped;   /* of each counter */
};

/* Deals with a MESSAGE_COUNTERS or a MESSAGE_CODE. */
void reaper_answer(struct reaper *reaper, const struct message *message, int fd);
/* Calls from a library that the process has not told of yet are left for later. */
void reaper_reap(struct reaper *reaper);
/* Takes all that is left, and frees the reaper's memory. */
void reaper_finish(struct reaper *reaper);
