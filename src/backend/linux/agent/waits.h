/* Hiding the sampling signal from a program that blocks it. Signal-safe.
 *
 * The signal then stays pending. The agent stands in front of the calls that would hand it to the
 * program, as sigwait does, or that would unblock it for a moment and be cut short by it, as
 * sigsuspend is. */
#pragma once

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>

#define WAIT_REDIRECTIONS                                                                          \
    REDIRECTION(sigtimedwait), REDIRECTION(sigwaitinfo), REDIRECTION(sigwait),                     \
        REDIRECTION(sigpending), REDIRECTION(signalfd), REDIRECTION(sigsuspend),                   \
        REDIRECTION(pselect), REDIRECTION(ppoll), REDIRECTION(epoll_pwait)
