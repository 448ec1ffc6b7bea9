/* The kernel's software task clock, which can interrupt faster than its tick. Signal-safe. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A disabled event on the calling thread that overflows after each `period_ns` of its time, if
 * that finds it in user code: all that perf_event_paranoid 2 allows. Returns -1 with errno. */
static inline int perf_clock_open(uint64_t period_ns)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period_ns,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}
