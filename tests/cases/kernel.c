#include "burn.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) void in_kernel(int fd, double seconds)
{
    static char buffer[1 << 17];
    for (double until = thread_seconds() + seconds; thread_seconds() < until;)
        if (read(fd, buffer, sizeof buffer) < 0)
            abort();
}

/* BURN's steps are as long as a turn, and would make all turns alike. */
__attribute__((noinline)) void in_user(double seconds)
{
    for (double until = thread_seconds() + seconds; thread_seconds() < until;)
        for (volatile int step = 0; step < 10000; step = step + 1) {
        }
}

/* Returns the seconds that each took. The turns vary, so that no clock stays in step with them. */
SEXP alternate(void)
{
    int fd = open("/dev/zero", O_RDONLY);
    SEXP spent = Rf_allocVector(REALSXP, 2);
    REAL(spent)[0] = REAL(spent)[1] = 0;
    while (REAL(spent)[0] + REAL(spent)[1] < 3) {
        double turn = 0.0001 + 0.0008 * drand48();
        double start = thread_seconds();
        in_user(turn);
        double middle = thread_seconds();
        in_kernel(fd, middle - start);
        REAL(spent)[0] += middle - start;
        REAL(spent)[1] += thread_seconds() - middle;
    }
    close(fd);
    return spent;
}
