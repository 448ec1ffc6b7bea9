/* How fast this machine lets threads be sampled. */
#pragma once

#include <stdint.h>

#include "backend/linux/launch/tick.h"
#include "base/rates.h"
#include "profile/model.h"

struct rate_plan {
    enum perf_state perf;
    uint64_t perf_period_ns; /* 0 unless the perf clock is used */
    char *limit;             /* why the rate will be below the one asked for, or NULL */
    int probe;
};

/* The machine's first perf event can take tens of milliseconds to open, so the plan holds one
 * open, and the program's threads do not wait. `asked_hz` is 0 for the default. */
struct rate_plan rate_plan_create(uint32_t asked_hz);
void rate_plan_deinit(struct rate_plan *plan);
