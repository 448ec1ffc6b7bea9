/* POSIX's clocks, for the code that needs more of them than os.h has. Signal-safe. */
#pragma once

#include <time.h>

#include "os/os.h"

/* The reading of `clock`, or 0 if it cannot be read. */
static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        return 0;
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec clock_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}
