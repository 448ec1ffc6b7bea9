/* The native half of job.R. */
#include <Rinternals.h>
#include <mixprof.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

SEXP solve(void);

static void *volatile forgotten;

__attribute__((noinline)) static void step(void)
{
    for (volatile int i = 0; i < 50000; i++)
        continue;
}

__attribute__((noinline)) static void *work(void *unused)
{
    for (int i = 0; i < 400; i++)
        step();
    return unused;
}

/* Calls step() 1,600 times, 400 of them on another thread and 400 in a fork, and leaks 8 MB. */
SEXP solve(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    for (int i = 0; i < 2; i++) {
        MIXPROF_REGION_BEGIN("half");
        work(NULL);
        MIXPROF_REGION_END();
    }
    pthread_join(worker, NULL);
    if (fork() == 0) {
        work(NULL);
        _exit(0);
    }
    wait(NULL);
    forgotten = malloc(8000000);
    return R_NilValue;
}
