#include "backend/linux/launch/rate.h"

#include <errno.h>
#include <stdlib.h>

#include "backend/linux/wire/perf_clock.h"
#include "base/heap.h"
#include "os/os.h"
#include "os/posix/clock.h"

/* A period that divides the tick would stay in step with it, and with any loop that does. */
enum { DETUNE_DIVISOR = 331, PARANOID_ALLOWED = 2 };

/* Why perf_event_open failed with `error`. The caller frees it. */
static char *explain_refusal(int error)
{
    long paranoid;
    bool is_forbidden = error == EACCES || error == EPERM;
    if (is_forbidden && file_read_number("/proc/sys/kernel/perf_event_paranoid", &paranoid) &&
        paranoid > PARANOID_ALLOWED)
        return heap_format("perf events are forbidden (kernel.perf_event_paranoid is %ld)",
                           paranoid);
    if (is_forbidden || error == ENOSYS)
        return heap_string("perf events are forbidden here, as in most containers");
    return heap_format("perf events do not work here (%s)", strerror(error));
}

struct rate_plan rate_plan_create(uint32_t asked_hz)
{
    struct rate_plan plan = {PERF_UNUSED, .probe = -1};
    long hz = asked_hz ? asked_hz : RATE_DEFAULT_HZ;
    if (hz <= tick_hz())
        return plan;
    plan.probe = perf_clock_open(NS_PER_SECOND);
    if (plan.probe < 0)
        return (struct rate_plan){PERF_REFUSED, 0, explain_refusal(errno), -1};

    /* The kernel drops samples above this rate, and each would still weigh one period. */
    long ceiling;
    if (file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", &ceiling) &&
        hz > ceiling * 3 / 4) {
        hz = ceiling * 3 / 4;
        plan.limit = heap_format("kernel.perf_event_max_sample_rate is %ld", ceiling);
    }
    plan.perf = hz > tick_hz() ? PERF_USED : PERF_REFUSED;
    if (plan.perf == PERF_USED) {
        plan.perf_period_ns = NS_PER_SECOND / (uint64_t)hz;
        plan.perf_period_ns -= plan.perf_period_ns / DETUNE_DIVISOR;
    }
    return plan;
}

void rate_plan_deinit(struct rate_plan *plan)
{
    if (plan->probe >= 0)
        close(plan->probe);
    free(plan->limit);
}
