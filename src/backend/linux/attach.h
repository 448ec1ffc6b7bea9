/* Recording a process that is already running. Meanwhile the signals that would end or suspend this
 * process are held back, so that they never find a thread stopped. */
#pragma once

#include <sys/types.h>

#include "decode/decode_thread.h"

struct attachment_plan {
    pid_t pid;
    const char *output;
    uint32_t rate_hz;
    uint64_t duration_ns;        /* 0 for as long as the process lives */
    void (*on_start)(pid_t pid); /* nothing has been refused */
    void (*on_remark)(const char *sentence);
    void (*on_progress)(const struct profile *so_far); /* may be NULL; called on another thread */
};

/* Ends early at SIGINT, SIGTERM or SIGHUP. */
MUST_CHECK struct error *session_record(const struct attachment_plan *plan,
                                        struct saved_profile *saved);

/* A profile with one sample of each thread, but for those that do not hold still or stop. */
MUST_CHECK struct error *session_snapshot(pid_t pid, struct profile **profile);
