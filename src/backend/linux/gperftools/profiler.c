/* gperftools' ProfilerStart, ProfilerStop and the rest.
 *
 * The program's own slice lies inside CPUPROFILE's, if there is one, and both get their files. */
#include "backend/linux/gperftools/profiler.h"

#include <errno.h>
#include <pthread.h>

#include "backend/linux/agent/plugin.h"
#include "backend/linux/gperftools/variables.h"
#include "base/macros.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct slice own_slice;
static char own_name[PATH_MAX]; /* as it was given */
static struct sample_filter filter;

static struct slice *current_slice(void)
{
    return slice_is_open(&own_slice) ? &own_slice : &variables_slice;
}

static void release_if_idle(void)
{
    int saved_errno = errno;
    if (!slice_is_open(current_slice()) && !variables_await_signal())
        slices_release();
    errno = saved_errno;
}

static bool start(const char *path, const struct ProfilerOptions *options)
{
    if (!path || slice_is_open(&own_slice) || !absolute_path(own_slice.message.path, path, "") ||
        !slices_prepare() || !slice_open(&own_slice))
        return false;
    memcpy(own_name, path, strlen(path) + 1);

    /* The recorder has put this slice in that one's place. */
    if (string_equals(own_slice.message.path, variables_slice.message.path))
        variables_slice.owner = 0;
    if (options && options->filter_in_thread) {
        filter = (struct sample_filter){options->filter_in_thread, options->filter_in_thread_arg};
        slices_set_filter(&filter);
    }
    return true;
}

EXPORTED int ProfilerStartWithOptions(const char *path, const struct ProfilerOptions *options)
{
    pthread_mutex_lock(&lock);
    bool has_started = start(path, options);
    release_if_idle();
    pthread_mutex_unlock(&lock);
    return has_started;
}

EXPORTED int ProfilerStart(const char *path)
{
    return ProfilerStartWithOptions(path, NULL);
}

EXPORTED void ProfilerStop(void)
{
    pthread_mutex_lock(&lock);
    slice_close(current_slice());
    if (filter.accepts)
        slices_set_filter(NULL);
    filter.accepts = NULL;
    release_if_idle();
    pthread_mutex_unlock(&lock);
}

EXPORTED void ProfilerFlush(void)
{
    pthread_mutex_lock(&lock);
    slice_flush(current_slice());
    pthread_mutex_unlock(&lock);
}

EXPORTED int ProfilingIsEnabledForAllThreads(void)
{
    return slice_is_open(current_slice());
}

EXPORTED void ProfilerGetCurrentState(struct ProfilerState *state)
{
    pthread_mutex_lock(&lock);
    const struct slice *slice = current_slice();
    *state = (struct ProfilerState){0};
    if (slice_is_open(slice)) {
        *state = (struct ProfilerState){true, slice->start_time,
                                        .samples_gathered = (int)slice_samples(slice)};
        const char *name = slice == &own_slice ? own_name : slice->message.path;
        memcpy(state->profile_name, name, strnlen(name, sizeof state->profile_name - 1));
    }
    pthread_mutex_unlock(&lock);
}

EXPORTED void ProfilerRegisterThread(void)
{
}

EXPORTED void ProfilerEnable(void)
{
}

EXPORTED void ProfilerDisable(void)
{
}

static void unlock_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void begin(void)
{
    int saved_errno = errno;
    pthread_atfork(NULL, NULL, unlock_after_fork);
    variables_obey();
    release_if_idle();
    errno = saved_errno;
}

/* It takes no lock, since exit may have been called from a signal handler. The recorder sees the
 * process end. */
__attribute__((destructor)) static void end(void)
{
    slice_close(&own_slice);
    slice_close(&variables_slice);
}
