/* The command's process: starting it, passing signals on to it, and learning how it ended.
 *
 * It is not reaped before backend_exit_like, so its status can be had whatever becomes of the
 * recorder.
 */
#pragma once

#include <sys/types.h>

#include "backend/backend.h"

struct child {
    pid_t pid;
    int signals; /* readable when child_poll has something to do */
    uint32_t exit_status;
    uint32_t exit_signal;
    uint64_t cpu_ns; /* with that of the descendants that were waited for */
    pid_t witness;
    int witness_socket;
};

/* Call it before starting any thread. From here on, signals no longer end this process. If it is
 * killed all the same, the file at `leftover` is deleted. */
MUST_CHECK struct error *child_start(struct child *child, char *const *arguments,
                                     const char *leftover);

/* Passes on the signals that have arrived, and says whether the child has ended. */
bool child_poll(struct child *child);

void child_deinit(struct child *child);

/* Does all that, until it ends, for a child that this process started before an exec. */
void child_await(pid_t pid);
