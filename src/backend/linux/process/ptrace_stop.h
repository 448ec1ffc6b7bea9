/* Stopping a running thread for a moment, with ptrace.
 *
 * The thread is traced only from the request to the release, so at other times its signals go
 * straight to it. If the thread that made the request ends, in whatever way, the kernel releases
 * it with nothing lost. SIGCHLD tells when a request has an outcome. */
#pragma once

#include <sys/types.h>

#include "arch/arch.h"

enum hold_state { HOLD_NONE, HOLD_PENDING, HOLD_STOPPED };

struct hold {
    pid_t tid;
    enum hold_state state;
    int signal; /* one that the thread was about to get */
};

/* The errno of tracing `tid`, or 0 if that is allowed. The thread is not stopped. */
int hold_probe(pid_t tid);

/* Fails with errno. A request cannot be taken back: the thread has to stop first. */
bool hold_request(struct hold *hold, pid_t tid);

/* Whether it has stopped, and then its registers. If it has ended, the state is HOLD_NONE. */
bool hold_check(struct hold *hold, struct registers *registers);

void hold_release(struct hold *hold);
