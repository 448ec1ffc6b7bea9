/* Reads a process's call counters, and queues those that have grown. The process may have
 * overwritten them, so they are checked. */
#pragma once

#include "backend/linux/collect/planner.h"
#include "backend/linux/wire/channel.h"
#include "backend/linux/wire/counters.h"

/* Set the first four fields in a zeroed one. */
struct counter_reader {
    struct planner *planner;
    struct event_queue *queue;
    uint32_t stream;
    const char *root;          /* the process's: see os/os.h */
    struct counters *counters; /* NULL until the process has handed them over */
    VECTOR(uint64_t) queued;   /* of each counter */
};

/* Deals with a MESSAGE_COUNTERS or a MESSAGE_CODE. */
void counter_reader_answer(struct counter_reader *reader, const struct message *message, int fd);
/* Calls from a library that the process has not told of yet are left for later. */
void counter_reader_poll(struct counter_reader *reader);
/* Takes all that is left, and frees the reader's memory. */
void counter_reader_finish(struct counter_reader *reader);
