/* The program's own window lies inside CPUPROFILE's, if there is one, and both get their files. */
#include "backend/linux/gperftools/profiler.h"

#include <errno.h>
#include <pthread.h>

#include "backend/linux/agent/plugin.h"
#include "backend/linux/gperftools/variables.h"
#include "base/macros.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct window own_window;
static char own_name[PATH_MAX]; /* as it was given */
static struct sample_filter filter;

static struct window *current_window(void)
{
    return window_is_open(&own_window) ? &own_window : &variables_window;
}

static void release_if_idle(void)
{
    int saved_errno = errno;
    if (!window_is_open(current_window()) && !variables_await_signal())
        windows_release();
    errno = saved_errno;
}

static bool start(const char *path, const struct ProfilerOptions *options)
{
    if (!path || window_is_open(&own_window) || !absolute_path(own_window.message.path, path, "") ||
        !windows_prepare() || !window_open(&own_window))
        return false;
    memcpy(own_name, path, strlen(path) + 1);

    /* The recorder has put this window in that one's place. */
    if (string_equals(own_window.message.path, variables_window.message.path))
        variables_window.owner = 0;
    if (options && options->filter_in_thread) {
        filter = (struct sample_filter){options->filter_in_thread, options->filter_in_thread_arg};
        windows_set_filter(&filter);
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
    window_close(current_window());
    if (filter.accepts)
        windows_set_filter(NULL);
    filter.accepts = NULL;
    release_if_idle();
    pthread_mutex_unlock(&lock);
}

EXPORTED void ProfilerFlush(void)
{
    pthread_mutex_lock(&lock);
    window_flush(current_window());
    pthread_mutex_unlock(&lock);
}

EXPORTED int ProfilingIsEnabledForAllThreads(void)
{
    return window_is_open(current_window());
}

EXPORTED void ProfilerGetCurrentState(struct ProfilerState *state)
{
    pthread_mutex_lock(&lock);
    const struct window *window = current_window();
    *state = (struct ProfilerState){0};
    if (window_is_open(window)) {
        *state = (struct ProfilerState){true, window->start_time,
                                        .samples_gathered = (int)window_samples(window)};
        const char *name = window == &own_window ? own_name : window->message.path;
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
    window_close(&own_window);
    window_close(&variables_window);
}
