/* Signal-safe. */
#include "os/posix/clock.h"

uint64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

uint64_t clock_thread_cpu(void)
{
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

void clock_sleep(uint64_t ns)
{
    struct timespec length = clock_timespec(ns);
    nanosleep(&length, NULL);
}
