/* A loop that does little but call a function. */
#include <time.h>

static volatile long sink;

__attribute__((noinline)) static void counted(long i)
{
    sink = sink + i;
}

void time_calls(const double *count, double *ns)
{
    struct timespec start;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = (long)*count; i > 0; i--)
        counted(i);
    clock_gettime(CLOCK_MONOTONIC, &end);
    *ns = (1e9 * (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec)) /
          *count;
}
