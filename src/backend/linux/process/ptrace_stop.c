#include "backend/linux/process/ptrace_stop.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/linux/machine.h"

enum { EVENT_SHIFT = 8 };

static void *seize(void *tid)
{
    return (void *)(intptr_t)(ptrace(PTRACE_SEIZE, (pid_t)(intptr_t)tid, 0, 0) == 0 ? 0 : errno);
}

/* Detaching takes a stop, but the end of a tracer's thread does not. */
int ptrace_stop_probe(pid_t tid)
{
    pthread_t thread;
    void *result;
    int cause = pthread_create(&thread, NULL, seize, (void *)(intptr_t)tid);
    return FIRST_OF(cause, pthread_join(thread, &result), (int)(intptr_t)result);
}

bool ptrace_stop_request(struct thread_stop *stop, pid_t tid)
{
    if (ptrace(PTRACE_SEIZE, tid, 0, 0) != 0)
        return false;
    ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    *stop = (struct thread_stop){tid, STOP_PENDING};
    return true;
}

/* Before Linux 4.7, waitid cannot wait for a thread. waitpid can, but only by taking the news. */
static bool read_news_on_old_kernel(pid_t tid, siginfo_t *news)
{
    int status = 0;
    news->si_pid = waitpid(tid, &status, WNOHANG | __WALL);
    news->si_code = WIFSTOPPED(status) ? CLD_TRAPPED : CLD_EXITED;
    news->si_status = status >> EVENT_SHIFT;
    return news->si_pid >= 0;
}

bool ptrace_stop_has_old_kernel(void)
{
    return waitid(P_PID, (id_t)getpid(), &(siginfo_t){0}, WEXITED | WNOHANG | __WALL) != 0 &&
           errno == EINVAL;
}

bool ptrace_stop_check(struct thread_stop *stop, struct registers *registers)
{
    /* Taking the news of a stop would take its signal too, which this process's death would lose.
     */
    const int options = WEXITED | WSTOPPED | WNOHANG | __WALL;
    siginfo_t news = {0};
    if (waitid(P_PID, (id_t)stop->tid, &news, options | WNOWAIT) != 0 &&
        (errno != EINVAL || !read_news_on_old_kernel(stop->tid, &news)))
        stop->state = STOP_NONE;
    if (news.si_pid <= 0)
        return false;

    /* Its parent learns of its end only once its tracer has. */
    if (news.si_code != CLD_TRAPPED) {
        waitid(P_PID, (id_t)stop->tid, &news, options);
        stop->state = STOP_NONE;
        return false;
    }
    if (!machine_take_stopped_thread(stop->tid, registers))
        return false;
    stop->state = STOP_STOPPED;
    stop->signal = news.si_status >> EVENT_SHIFT ? 0 : news.si_status;
    return true;
}

/* A process that a signal has stopped meanwhile stays so. One that was killed is yet to be seen
 * out. */
void ptrace_stop_release(struct thread_stop *stop)
{
    bool is_free = ptrace(PTRACE_DETACH, stop->tid, 0, (long)stop->signal) == 0;
    stop->state = is_free ? STOP_NONE : STOP_PENDING;
}
