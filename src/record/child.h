/* The command's process: starting it, passing signals on to it, and learning how it ended. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct child {
    pid_t pid;
    int signals;     /* readable when child_attend has something to do */
    int status;      /* as from wait */
    uint64_t cpu_ns; /* with that of the descendants that were waited for */
    bool is_parent;
    pid_t witness;
    int witness_socket;
};

/* Call it before starting any thread. From here on, signals no longer end this process. */
MUST_CHECK struct error *child_start(struct child *child, char *const *arguments);

/* Takes this process's parent for the child. It "ends" when it really does, or sends SIGTERM. */
MUST_CHECK struct error *child_watch_parent(struct child *child);

/* Passes on the signals that have arrived, and says whether the child has ended. */
bool child_attend(struct child *child);

void child_deinit(struct child *child);

/* Ends this process as a child with `status` ended. */
__attribute__((noreturn)) void child_mimic(int status);
