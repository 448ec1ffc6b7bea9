/* Burning a known amount of CPU time. */
#pragma once

#include <Rinternals.h>
#include <time.h>

static inline double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Under Wine, samples are far apart. */
#ifdef _WIN32
#define BURN_FACTOR 3
#else
#define BURN_FACTOR 1
#endif

/* A macro, so that the time is the calling line's own. */
#define BURN(seconds)                                                                              \
    for (double until = thread_seconds() + BURN_FACTOR * (seconds); thread_seconds() < until;)     \
        for (volatile int turn = 0; turn < 200000; turn = turn + 1)
