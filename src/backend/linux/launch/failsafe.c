#include "backend/linux/launch/failsafe.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/linux/launch/child.h"
#include "base/heap.h"
#include "os/posix/clock.h"

#define OUT_OF_MEMORY "ran out of memory"
#define OUT_OF_TIME "neared its limit on CPU time (ulimit -t)"

/* Of the limit on CPU time. At the limit itself the kernel may send SIGKILL, with no warning. */
enum { ORDERLY_PERCENT = 75, LAST_PERCENT = 92, NUMBER_SIZE = 16 };

static struct {
    pid_t self;
    pid_t child;
    int profile;
    bool has_resumed;
    char child_text[NUMBER_SIZE];
    char profile_text[NUMBER_SIZE];
    /* The rest of the environment would load the agent. */
    char *environment[2];
} armed;

/* What is left until that much of the limit is used; UINT64_MAX if there is no limit. */
static uint64_t cpu_ns_left(uint64_t percent)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_CPU, &limit) != 0 || limit.rlim_cur > UINT32_MAX)
        return UINT64_MAX;
    uint64_t allowed_ns = limit.rlim_cur * (NS_PER_SECOND / 100 * percent);
    return allowed_ns - MIN(clock_read(CLOCK_PROCESS_CPUTIME_ID), allowed_ns);
}

/* Each separate debug file takes a descriptor. */
void failsafe_prepare(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    heap_keep_reserve();
}

const char *failsafe_find_shortage(void)
{
    if (!heap_keep_reserve())
        return OUT_OF_MEMORY;
    return cpu_ns_left(ORDERLY_PERCENT) == 0 ? OUT_OF_TIME : NULL;
}

/* Signal-safe. */
static void give_up(const char *cause)
{
    static atomic_flag has_given_up;
    if (armed.self != getpid())
        return;
    if (atomic_flag_test_and_set(&has_given_up))
        for (;;)
            pause(); /* until the thread that came first has ended this one */
    if (!armed.has_resumed) {
        fcntl(armed.profile, F_SETFD, 0);
        execve("/proc/self/exe",
               (char *[]){"mixprof", "serve", FAILSAFE_OPTION, armed.child_text, armed.profile_text,
                          (char *)cause, NULL},
               armed.environment);
    }
    static const char message[] = "mixprof: the recorder failed, and its profile is unfinished\n";
    (void)!write(STDERR_FILENO, message, strlen(message));
    backend_exit_like(armed.child);
}

static void on_exhaustion(void)
{
    give_up(OUT_OF_MEMORY);
}

/* libdw calls exit when it has no memory. */
static void on_library_exit(void)
{
    give_up(OUT_OF_MEMORY);
}

static void on_signal(int number)
{
    give_up(number == SIGPROF ? OUT_OF_TIME : pages_are_available(0) ? "crashed" : OUT_OF_MEMORY);
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_signal(int number)
{
    struct sigaction action = {.sa_handler = on_signal};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

void failsafe_arm(pid_t child, int profile)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    armed.self = getpid();
    armed.child = child;
    armed.profile = profile;
    snprintf(armed.child_text, NUMBER_SIZE, "%d", child);
    snprintf(armed.profile_text, NUMBER_SIZE, "%d", profile);
    for (char **variable = environ; *variable; variable++)
        if (string_starts_with(*variable, "LD_LIBRARY_PATH="))
            armed.environment[0] = *variable;

    heap_on_exhaustion(on_exhaustion);
    atexit(on_library_exit);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        catch_signal(crashes[i]);
    uint64_t left_ns = cpu_ns_left(LAST_PERCENT);
    if (left_ns != UINT64_MAX && !armed.has_resumed) {
        struct itimerval timer = {0};
        struct timespec left = clock_timespec(MAX(left_ns, NS_PER_MS));
        TIMESPEC_TO_TIMEVAL(&timer.it_value, &left);
        catch_signal(SIGPROF);
        setitimer(ITIMER_PROF, &timer, NULL);
    }
}

struct failsafe_report failsafe_resume(char *const *arguments)
{
    if (!arguments[0] || !arguments[1] || !arguments[2])
        return (struct failsafe_report){0};
    struct failsafe_report report = {(pid_t)strtol(arguments[0], NULL, 10),
                                     (int)strtol(arguments[1], NULL, 10), arguments[2]};
    if (report.child <= 0 ||
        waitid(P_PID, (id_t)report.child, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0)
        return (struct failsafe_report){0};
    prctl(PR_SET_NAME, "mixprof");
    signal(SIGPROF, SIG_IGN); /* the timer outlasts exec */
    armed.has_resumed = true;
    failsafe_arm(report.child, report.profile);
    return report;
}
