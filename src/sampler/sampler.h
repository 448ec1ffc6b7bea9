/* Samples a process's threads from outside, into a queue.
 *
 * A look finds a thread running or blocked, and all the time since the look before is put down to
 * what it finds. That is fair as long as the looks are not in step with the program. A blocked
 * thread is read as it lies; only a running one is stopped. One thread must make all of the calls.
 */
#pragma once

#include "backend/linux/process/proc.h"
#include "backend/linux/process/ptrace_stop.h"
#include "backend/linux/process/r_process.h"
#include "sampler/remote_walker.h"

struct observer {
    const struct target *target;
    struct event_queue *queue;
    struct remote_workspace *workspace;
    struct remote_walker *outside;
    struct ring ring; /* for the encoder; it is emptied at once */
    VECTOR(struct observed) threads;
    pid_vector tids;
    range_vector mappings;
    uint64_t time;        /* of the last look */
    uint64_t patience_ns; /* a look says nothing of a longer time than this */
    uint64_t stop_ns;     /* how long a stop has taken of late */
    bool takes_one;       /* a thread is left alone once it has a stack */
};

/* The queue takes over the target's strings. */
MUST_CHECK struct error *observer_init(struct observer *observer, const struct target *target,
                                       struct event_queue *queue);

/* Looks at every thread. */
void observer_look(struct observer *observer);

/* Samples and releases the threads that have been slow to stop, and says whether any still is. To
 * be called at each SIGCHLD. */
bool observer_attend(struct observer *observer);

/* Whether every thread has had a stack. */
bool observer_has_seen_all(const struct observer *observer);

/* Ends the process's record, and frees the observer. */
void observer_finish(struct observer *observer);
