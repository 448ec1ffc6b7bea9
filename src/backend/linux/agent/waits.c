/* Signal-safe.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
#include "backend/linux/agent/waits.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/linux/agent/actions.h"
#include "backend/linux/agent/agent.h"
#include "backend/linux/agent/threads.h"

#include "base/guest.h"

static struct {
    __typeof__(sigtimedwait) *sigtimedwait;
    __typeof__(sigpending) *sigpending;
    __typeof__(signalfd) *signalfd;
    __typeof__(sigsuspend) *sigsuspend;
    __typeof__(pselect) *pselect;
    __typeof__(ppoll) *ppoll;
    __typeof__(epoll_pwait) *epoll_pwait;
} next;

/* The first call of a hook may come in a signal handler, where dlsym is not safe; or from another
 * library's constructor, before this one has run. */
__attribute__((constructor)) static void resolve_hooks(void)
{
    if (next.epoll_pwait)
        return;
    next.sigtimedwait = NEXT_FUNCTION(sigtimedwait);
    next.sigpending = NEXT_FUNCTION(sigpending);
    next.signalfd = NEXT_FUNCTION(signalfd);
    next.sigsuspend = NEXT_FUNCTION(sigsuspend);
    next.pselect = NEXT_FUNCTION(pselect);
    next.ppoll = NEXT_FUNCTION(ppoll);
    next.epoll_pwait = NEXT_FUNCTION(epoll_pwait);
}

#define NEXT(name) (resolve_hooks(), next.name)

static bool is_sample(const siginfo_t *info)
{
    return info->si_signo == SAMPLE_SIGNAL &&
           clocks_sent(current_thread ? &current_thread->clocks : NULL, info);
}

/* A thread's clocks stand still while it waits, so a sample comes at once or not at all, and the
 * timeout can start again. */
EXPORTED int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    siginfo_t found;
    int number;
    do
        number = NEXT(sigtimedwait)(set, &found, timeout);
    while (number > 0 && is_sample(&found));
    if (number > 0 && info)
        *info = found;
    return number;
}

EXPORTED int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    return sigtimedwait(set, info, NULL);
}

EXPORTED int sigwait(const sigset_t *set, int *number)
{
    int saved_errno = errno;
    int found = (int)TEMP_FAILURE_RETRY(sigtimedwait(set, NULL, NULL));
    int error = found < 0 ? errno : 0;
    if (found > 0)
        *number = found;
    errno = saved_errno;
    return error;
}

/* Whose it is shows only once it is taken, so the program's own is put back. */
EXPORTED int sigpending(sigset_t *set)
{
    int result = NEXT(sigpending)(set);
    if (result != 0 || !agent.owns_signals || !sigismember(set, SAMPLE_SIGNAL))
        return result;
    int saved_errno = errno;
    sigset_t samples;
    sigemptyset(&samples);
    sigaddset(&samples, SAMPLE_SIGNAL);
    siginfo_t info;
    if (sigtimedwait(&samples, &info, &(struct timespec){0}) > 0)
        syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), SAMPLE_SIGNAL, &info);
    else
        sigdelset(set, SAMPLE_SIGNAL);
    errno = saved_errno;
    return 0;
}

/* Reads of the descriptor cannot be filtered. A set that has SIGKILL was filled, not chosen, so
 * its program has no use for the sampling signal. */
EXPORTED int signalfd(int fd, const sigset_t *set, int flags)
{
    sigset_t wanted = *set;
    if (agent.owns_signals && sigismember(set, SIGKILL))
        sigdelset(&wanted, SAMPLE_SIGNAL);
    return NEXT(signalfd)(fd, &wanted, flags);
}

/* The mask for the length of a wait; `mask` may be NULL. */
static const sigset_t *without_samples(const sigset_t *mask, sigset_t *copy)
{
    if (!mask || !agent.owns_signals || action_has_handler(actions_get(SAMPLE_SIGNAL).action))
        return mask;
    *copy = *mask;
    sigaddset(copy, SAMPLE_SIGNAL);
    return copy;
}

EXPORTED int sigsuspend(const sigset_t *mask)
{
    return NEXT(sigsuspend)(without_samples(mask, &(sigset_t){0}));
}

EXPORTED int pselect(int count, fd_set *readable, fd_set *writable, fd_set *failed,
                     const struct timespec *timeout, const sigset_t *mask)
{
    return NEXT(pselect)(count, readable, writable, failed, timeout,
                         without_samples(mask, &(sigset_t){0}));
}

EXPORTED int ppoll(struct pollfd *watched, nfds_t count, const struct timespec *timeout,
                   const sigset_t *mask)
{
    return NEXT(ppoll)(watched, count, timeout, without_samples(mask, &(sigset_t){0}));
}

EXPORTED int epoll_pwait(int epoll, struct epoll_event *events, int count, int timeout,
                         const sigset_t *mask)
{
    return NEXT(epoll_pwait)(epoll, events, count, timeout, without_samples(mask, &(sigset_t){0}));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
