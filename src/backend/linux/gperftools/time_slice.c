#include "backend/linux/gperftools/time_slice.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/macros.h"
#include "os/posix/clock.h"

/* gperftools' own. */
enum { DEFAULT_HZ = 100, HIGHEST_HZ = 4000 };

static const struct control *control;
static struct settings recorder;
static pid_t starter; /* the process that started the recorder for its slices, or 0 */
static uint64_t period_ns;
static bool counts_waits;

/* A process that `mixprof run` or another R started has an agent already, and must not get two. */
static const char *load_agent(void)
{
    if (control || (control = dlsym(RTLD_DEFAULT, CONTROL_SYMBOL)))
        return NULL;
    Dl_info self;
    char own[PATH_MAX];
    char path[PATH_MAX + sizeof AGENT_FILE];
    if (!dladdr(&control, &self) || !realpath(self.dli_fname, own))
        return "libprofiler.so cannot find its own folder";
    *strrchr(own, '/') = '\0';
    snprintf(path, sizeof path, "%.*s" AGENT_FILE, (int)(path_base(own) - own), own);
    void *agent = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    control = agent ? dlsym(agent, CONTROL_SYMBOL) : NULL;
    return control ? NULL : FIRST_OF(dlerror(), "the agent has no interface");
}

/* 0 unless the variable is a positive number. */
static long asked_frequency(void)
{
    char *end;
    long hz = strtol(FIRST_OF(getenv("CPUPROFILE_FREQUENCY"), ""), &end, 10);
    return *end || hz < 0 ? 0 : MIN(hz, HIGHEST_HZ);
}

static const char *start_recorder(long hz)
{
    char rate[NAME_MAX];
    snprintf(rate, sizeof rate, "--rate=%ld", hz);
    struct control_request request = {{"--slices", hz ? rate : NULL}, .is_for_slices = true};
    const char *failure = control->start(&request);
    if (!failure && control->find_recorder(&recorder))
        starter = getpid();
    return failure;
}

bool slices_prepare(void)
{
    long hz = asked_frequency();
    period_ns = NS_PER_SECOND / NS_PER_US / (uint64_t)(FIRST_OF(hz, DEFAULT_HZ)) * NS_PER_US;
    counts_waits = getenv("CPUPROFILE_REALTIME");
    const char *failure = load_agent();
    if (!failure && !control->find_recorder(&recorder))
        failure = start_recorder(hz);
    if (failure)
        dprintf(STDERR_FILENO, "mixprof: nothing is profiled: %s\n", failure);
    return !failure;
}

void slices_release(void)
{
    if (starter == getpid())
        control->stop();
    starter = 0;
}

void slices_set_filter(const struct sample_filter *filter)
{
    control->set_filter(filter);
}

static bool tell(struct slice *slice, enum message_type type, int fd)
{
    slice->message.type = type;
    slice->message.time = clock_now();
    return channel_send(&recorder, &slice->message, fd, CHANNEL_WAIT_LONG);
}

bool slice_open(struct slice *slice)
{
    int fd = open(slice->message.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666);
    if (fd < 0)
        return false;
    close(fd);
    slice->message.period_ns = period_ns;
    slice->message.counts_waits = counts_waits;
    if (!tell(slice, MESSAGE_SLICE_OPEN, fcntl(STDERR_FILENO, F_GETFD) < 0 ? -1 : STDERR_FILENO))
        return false;
    slice->start_time = time(NULL);
    slice->start_ns = control->sampled_ns();
    slice->owner = getpid();
    return true;
}

bool slice_is_open(const struct slice *slice)
{
    return slice->owner == getpid();
}

void slice_flush(struct slice *slice)
{
    if (slice_is_open(slice))
        tell(slice, MESSAGE_SLICE_FLUSH, -1);
}

void slice_close(struct slice *slice)
{
    if (atomic_exchange(&slice->owner, 0) == getpid())
        tell(slice, MESSAGE_SLICE_CLOSE, -1);
}

uint64_t slice_samples(const struct slice *slice)
{
    return (control->sampled_ns() - slice->start_ns) / period_ns;
}
