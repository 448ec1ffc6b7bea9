/* Stopping a running thread for a moment, with ptrace.
 *
 * The thread is traced only from the request to the release, so at other times its signals go
 * straight to it. If the thread that made the request ends, in whatever way, the kernel releases
 * it with nothing lost. SIGCHLD tells when a request has an outcome. */
#pragma once

#include <sys/types.h>

#include "arch/arch.h"

enum ptrace_stop_state { STOP_NONE, STOP_PENDING, STOP_STOPPED };

struct thread_stop {
    pid_t tid;
    enum ptrace_stop_state state;
    int signal; /* one that the thread was about to get */
};

/* The errno of tracing `tid`, or 0 if that is allowed. The thread is not stopped. */
int ptrace_stop_probe(pid_t tid);

/* Fails with errno. A request cannot be taken back: the thread has to stop first. */
bool ptrace_stop_request(struct thread_stop *hold, pid_t tid);

/* Whether it has stopped, and then its registers. If it has ended, the state is STOP_NONE. */
bool ptrace_stop_check(struct thread_stop *hold, struct registers *registers);

void ptrace_stop_release(struct thread_stop *hold);
