/* Stopping a running thread for a moment, with ptrace.
 *
 * The thread is traced only from the request to the release, so at other times its signals go
 * straight to it. If the thread that made the request ends, in whatever way, the kernel releases
 * it with nothing lost. SIGCHLD tells when a request has an outcome. */
#pragma once

#include <sys/types.h>

#include "sampler/target.h"

/* The errno of tracing `tid`, or 0 if that is allowed. The thread is not stopped. */
int ptrace_stop_probe(pid_t tid);

/* On one before 4.7, a signal that comes during a stop is lost if this process is killed then. */
bool ptrace_stop_has_old_kernel(void);

/* See struct target_operations. */
bool ptrace_stop_request(struct thread_stop *stop, pid_t tid);
bool ptrace_stop_check(struct thread_stop *stop, struct registers *registers);
void ptrace_stop_release(struct thread_stop *stop);
