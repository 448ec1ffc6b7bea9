/* Prints the kernel's tick in Hz, and whether it lets a thread have a perf clock. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
    struct timespec tick;
    clock_getres(CLOCK_REALTIME_COARSE, &tick);
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof clock,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    printf("%.0f %d\n", 1e9 / (double)tick.tv_nsec,
           syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0L) >= 0);
}
