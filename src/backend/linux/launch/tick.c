#include "backend/linux/launch/tick.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/posix/clock.h"

enum { SLOWEST_HZ = 100, FASTEST_HZ = 2000, GAPS = 5 };

#define MEASURING_LIMIT_NS (500 * NS_PER_MS)

/* The rates that Linux can be built with. */
static const uint32_t usual_rates[] = {SLOWEST_HZ, 250, 300, 1000};

static uint32_t nearest_rate(uint64_t gap_ns)
{
    double hz = 1 / clock_seconds(MAX(gap_ns, 1));
    uint32_t best = usual_rates[0];
    for (size_t i = 1; i < COUNT_OF(usual_rates); i++)
        best = fabs(log(hz / usual_rates[i])) < fabs(log(hz / best)) ? usual_rates[i] : best;
    return best;
}

static int compare_gaps(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The median CPU time between the timer's signals, or 0. */
static uint64_t spin_for_gaps(const sigset_t *signals)
{
    uint64_t times[GAPS + 1];
    uint64_t deadline = clock_now() + MEASURING_LIMIT_NS;
    uint64_t cpu_deadline = clock_thread_cpu() + MEASURING_LIMIT_NS / 2;
    for (size_t count = 0; count < COUNT_OF(times);) {
        if (sigtimedwait(signals, NULL, &(struct timespec){0}) > 0)
            times[count++] = clock_thread_cpu();
        else if (clock_now() > deadline && (clock_thread_cpu() > cpu_deadline ||
                                            clock_now() > deadline + 10 * MEASURING_LIMIT_NS))
            return 0;
    }
    for (size_t i = 0; i < GAPS; i++)
        times[i] = times[i + 1] - times[i];
    qsort(times, GAPS, sizeof *times, compare_gaps);
    return MAX(times[GAPS / 2], 1);
}

uint32_t tick_measure_hz(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    int timer;
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return 0;
    sigset_t signals;
    sigset_t mask;
    sigemptyset(&signals);
    sigaddset(&signals, SIGURG);
    pthread_sigmask(SIG_BLOCK, &signals, &mask);
    struct timespec interval = clock_timespec(100 * NS_PER_US);
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){interval, interval}, NULL);
    uint64_t gap_ns = spin_for_gaps(&signals);
    syscall(SYS_timer_delete, timer);
    sigtimedwait(&signals, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = ETIME;
    return gap_ns ? nearest_rate(gap_ns) : 0;
}

/* On Linux the coarse clocks advance once a tick. gVisor gives every clock a resolution of 1 ns. */
uint32_t tick_hz(void)
{
    static uint32_t hz;
    struct timespec resolution = {0};
    if (hz == 0 && clock_getres(CLOCK_MONOTONIC_COARSE, &resolution) == 0 &&
        (uint64_t)resolution.tv_nsec >= NS_PER_SECOND / FASTEST_HZ)
        hz = (uint32_t)lround(1 / clock_seconds((uint64_t)resolution.tv_nsec));
    if (hz == 0)
        hz = FIRST_OF(tick_measure_hz(), SLOWEST_HZ);
    return hz;
}
