/* A program that is written for gperftools. Its argument picks a use of the interface. */
#include <gperftools/profiler.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

#define NAMED __attribute__((noipa))

static volatile int is_wanted;

NAMED static void outside(void)
{
    BURN(0.1);
}

NAMED static void inside(void)
{
    BURN(0.3);
}

NAMED static void doze(void)
{
    printf("slept %d\n", usleep(300000));
}

static void print_state(void)
{
    struct ProfilerState state;
    ProfilerGetCurrentState(&state);
    printf("%d %d %d %d '%s'\n", state.enabled, ProfilingIsEnabledForAllThreads(),
           state.start_time > time(NULL) - 600, state.samples_gathered, state.profile_name);
}

static void stretch(void)
{
    outside();
    print_state();
    printf("%d\n", ProfilerStart("no/such/folder"));
    printf("%d\n", ProfilerStart("stretch.prof"));
    printf("%d\n", ProfilerStart("second.prof"));
    ProfilerRegisterThread();
    inside();
    ProfilerFlush();
    print_state();
    if (system("cp stretch.prof flushed.prof") != 0)
        exit(1);
    inside();
    ProfilerStop();
    if (system("cp stretch.prof.mixprof stopped.mixprof") != 0)
        exit(1);
    print_state();
    ProfilerStop();
    outside();
}

static int accept_sample(void *flag)
{
    return *(volatile int *)flag;
}

static void filter(void)
{
    ProfilerStartWithOptions("filter.prof",
                             &(struct ProfilerOptions){accept_sample, (void *)&is_wanted});
    outside();
    is_wanted = 1;
    inside();
    ProfilerStop();
}

static void *start_and_work(void *unused)
{
    ProfilerStart("thread.prof");
    inside();
    return unused;
}

static void thread(void)
{
    pthread_t id;
    pthread_create(&id, NULL, start_and_work, NULL);
    pthread_join(id, NULL);
    outside();
    ProfilerStop();
}

static void toggle(void)
{
    for (int i = 0; i < 2; i++) {
        outside();
        raise(SIGUSR2);
        inside();
        raise(SIGUSR2);
    }
}

static void whole(void)
{
    inside();
    doze();
}

static void die(void)
{
    inside();
    raise(SIGKILL);
}

NAMED static void trace(void)
{
    void *addresses[2];
    int count = ProfilerGetStackTrace(addresses, 2, 0, NULL);
    printf("%d %d\n", count, addresses[1] == __builtin_return_address(0));
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } uses[] = {{"stretch", stretch}, {"filter", filter}, {"thread", thread}, {"toggle", toggle},
                {"whole", whole},     {"die", die},       {"trace", trace}};
    for (size_t i = 0; count > 1 && i < sizeof uses / sizeof *uses; i++)
        if (strcmp(arguments[1], uses[i].name) == 0)
            uses[i].run();
    return 0;
}
