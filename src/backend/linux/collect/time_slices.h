/* The stretches of a recording that programs have asked to have saved by themselves, as they do
 * with gperftools' ProfilerStart. A slice ends with its process at the latest, but outlasts an
 * exec. */
#pragma once

#include "backend/linux/wire/channel.h"
#include "base/vector.h"
#include "events/event_queue.h"

/* Set `queue` in a zeroed one. */
struct time_slices {
    struct event_queue *queue;
    VECTOR(struct entry_slice) open;
};

/* Deals with a MESSAGE_SLICE_*. It keeps copies of the descriptors, so the answer comes once the
 * files are written. */
void slices_answer(struct time_slices *slices, pid_t pid, const struct message *message, int fd,
                   int connection);

/* Closes the slices of the processes that have ended, or all. */
void slices_close_ended(struct time_slices *slices, bool closes_all);
