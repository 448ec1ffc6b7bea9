/* How long the program may wait for the recorder. Signal-safe.
 *
 * A recorder that is working is waited for up to a limit. One that uses no CPU time is given up
 * after two seconds, and one that has been stopped after half a second. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Set the first two fields in a zeroed one. */
struct patience {
    pid_t recorder; /* 0 if unknown. A wrong one can only change the length of the wait. */
    uint64_t limit_ns;

    uint64_t check_time;
    uint64_t recorder_cpu_ns;
    uint64_t waited_ns;
    uint64_t still_ns;
};

/* To be called between pauses of at most this length. */
enum { PATIENCE_PAUSE_MS = 50 };
bool patience_remains(struct patience *patience);

/* Whether a signal or a debugger has stopped the process. */
bool process_is_stopped(pid_t pid);
