/* One thread keeps changing a signal's action while signals arrive. A handler that gets the other
 * one's flags shows that an action was read half written. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t is_over;
static volatile sig_atomic_t handled;
static volatile sig_atomic_t torn;

static void lasting(int number)
{
    struct sigaction now;
    sigaction(number, NULL, &now);
    torn += now.sa_handler == lasting ? (now.sa_flags & SA_SIGINFO) != 0
                                      : (now.sa_flags & SA_SIGINFO) == 0;
    handled++;
}

static void with_information(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    lasting(number);
}

static void *switch_actions(void *argument)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    while (!is_over) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = lasting}, NULL);
        sigaction(SIGUSR1,
                  &(struct sigaction){.sa_sigaction = with_information, .sa_flags = SA_SIGINFO},
                  NULL);
    }
    return argument;
}

int main(void)
{
    signal(SIGUSR1, lasting);
    pthread_t thread;
    pthread_create(&thread, NULL, switch_actions, NULL);
    for (int i = 0; i < 300000; i++)
        raise(SIGUSR1);
    is_over = 1;
    pthread_join(thread, NULL);
    printf("%d handled, %d torn\n", handled, torn);
}
