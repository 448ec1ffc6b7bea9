/* Blocks every signal, burns CPU time, and prints what each way of waiting for one then gives. */
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t has_rung;

static void ring(int number)
{
    has_rung = number;
}

static void burn(void)
{
    for (clock_t until = clock() + CLOCKS_PER_SEC / 30; clock() < until;)
        continue;
}

int main(void)
{
    sigset_t all;
    sigset_t none;
    sigset_t pending;
    struct timespec moment = {0, 1000000};
    sigfillset(&all);
    sigemptyset(&none);
    signal(SIGALRM, ring);
    burn();
    sigprocmask(SIG_SETMASK, &all, NULL);

    burn();
    printf("sigtimedwait %d\n", sigtimedwait(&all, NULL, &moment));
    int number;
    burn();
    kill(getpid(), SIGUSR1);
    printf("sigwaitinfo %d\n", sigwaitinfo(&all, NULL));
    burn();
    kill(getpid(), SIGUSR2);
    printf("sigwait %d\n", sigwait(&all, &number) == 0 ? number : -1);
    burn();
    printf("sigpending %d\n", sigpending(&pending) == 0 && sigismember(&pending, SIGURG));
    kill(getpid(), SIGURG);
    burn();
    printf("its own %d\n", sigpending(&pending) == 0 && sigismember(&pending, SIGURG));
    printf("its own %d\n", sigtimedwait(&all, NULL, &moment));
    burn();
    struct signalfd_siginfo info;
    printf("signalfd %zd\n", read(signalfd(-1, &all, SFD_NONBLOCK), &info, sizeof info));
    burn();
    printf("pselect %d\n", pselect(0, NULL, NULL, NULL, &moment, &none));
    burn();
    printf("ppoll %d\n", ppoll(NULL, 0, &moment, &none));
    burn();
    printf("epoll_pwait %d\n",
           epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, 1, &none));
    burn();
    ualarm(20000, 0);
    sigsuspend(&none);
    printf("sigsuspend %d\n", has_rung);
}
