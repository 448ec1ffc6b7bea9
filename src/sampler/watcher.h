/* Sees where a process's main thread waits, without ever signalling or stopping it.
 *
 * The kernel says how long the thread has run, and the rest of the elapsed time is owed to waiting.
 * A look that finds the thread blocked pays that debt to the stack that it finds. So the total is
 * the kernel's, and the places are good to about one interval between looks. */
#pragma once

#include "backend/linux/process/proc.h"
#include "sampler/remote_walker.h"

struct watcher {
    pid_t pid;
    struct ring ring; /* the process's own, which keeps its waits in order with its samples */
    struct process_map map;
    struct remote_workspace *workspace;
    struct remote_thread thread;
    struct remote_walker *outside; /* NULL until the thread is first found waiting */
    bool is_forbidden;             /* the system does not let its stack be read */
    bool is_dead;

    uint64_t time; /* of the last look */
    struct thread_times times;
    int64_t
        carried_ns;    /* a little too much while the thread runs: its count lags by up to a tick */
    int64_t queued_ns; /* the part of that which was spent ready to run */
    int64_t held_ns;   /* the part that is too old to be the current wait's */
    uint64_t rest_until;
    bool has_rested;  /* it was found blocked while it was too soon for a walk */
    uint32_t region;  /* of the stack that was last sent */
    bool knows_stack; /* the last look found it at the stack that was last sent */
};

/* Fails if the kernel does not tell threads' times. */
bool watcher_init(struct watcher *watcher, pid_t pid, struct ring ring,
                  const struct process_map *map, struct remote_workspace *workspace);

/* To be called every WATCH_INTERVAL_NS. */
void watcher_look(struct watcher *watcher);

/* In place of a look: the time since the last one is of no interest. */
void watcher_skip(struct watcher *watcher);

/* To be called when a library may be about to take another's place. */
void watcher_forget_libraries(struct watcher *watcher);

/* Sends what is owed up to `time`, and frees the watcher's memory. */
void watcher_finish(struct watcher *watcher, uint64_t time);
