/* mixprof's stand-in for the CPU profiler of gperftools: the same functions, with the same layouts.
 *
 * Build with `mixprof config --cflags` and `--libs`. A stretch that is profiled is saved twice: at
 * the given path in gperftools' format, and beside it, with ".mixprof" added, with R's frames,
 * names and sources. Any thread may call these. */
#ifndef MIXPROF_GPERFTOOLS_PROFILER_H
#define MIXPROF_GPERFTOOLS_PROFILER_H

#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero it before filling it in. */
struct ProfilerOptions {
    /* Called in a signal handler, on the thread about to be sampled. 0 drops the sample. */
    int (*filter_in_thread)(void *argument);
    void *filter_in_thread_arg;
};

struct ProfilerState {
    int enabled;
    time_t start_time;
    char profile_name[1024];
    int samples_gathered;
};

/* Each empties the file and starts to profile all threads. It returns 0 if the file cannot be
 * written, or an earlier call has not been stopped. `options` may be NULL. */
int ProfilerStart(const char *path);
int ProfilerStartWithOptions(const char *path, const struct ProfilerOptions *options);

/* Returns once both files are written. The end of the process does the same. */
void ProfilerStop(void);

/* Writes what there is so far, in gperftools' format, and goes on. */
void ProfilerFlush(void);

int ProfilingIsEnabledForAllThreads(void);

/* All zeros, unless it is profiling. */
void ProfilerGetCurrentState(struct ProfilerState *state);

/* Fills `addresses`, innermost first, and returns how many there are. The stack is that of
 * `context`, a signal handler's ucontext_t; or if that is NULL the caller's, without its first
 * `skip` frames. */
int ProfilerGetStackTrace(void **addresses, int limit, int skip, const void *context);

/* These are not needed, and do nothing. */
void ProfilerRegisterThread(void);
void ProfilerEnable(void);
void ProfilerDisable(void);

#ifdef __cplusplus
}
#endif

#endif
