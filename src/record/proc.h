/* What /proc says of another process. Reading it never disturbs that process. */
#pragma once

#include <sys/types.h>

#include "stack/machine.h"

/* Its arguments joined by spaces, the first without its folder; or NULL. The caller frees it. */
char *proc_command(pid_t pid);

struct thread_times {
    uint64_t run_ns;
    uint64_t queued_ns; /* ready to run, but without a core */
    uint64_t turns;     /* how often it has been given one */
};

/* Any user may read these. */
bool proc_thread_times(pid_t pid, pid_t tid, struct thread_times *times);

enum thread_state {
    THREAD_RUNNING,
    THREAD_BLOCKED,
    THREAD_DEAD,
    THREAD_HIDDEN, /* it takes the right to trace the process */
};

/* For a blocked thread, `registers` get its stack pointer and its pc. */
enum thread_state proc_thread_state(pid_t pid, pid_t tid, struct registers *registers);
