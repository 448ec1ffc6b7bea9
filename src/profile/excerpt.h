/* A stretch of one run's time, in one process and those that descend from it. */
#pragma once

#include "profile/profile.h"

struct excerpt {
    uint32_t pid;
    uint64_t from_ns;
    uint64_t to_ns;
    uint64_t period_ns; /* for the run's row */
};

/* Changes a row of `profile` to suit the excerpt, and says whether it has a place there. A
 * reference to a row that had none must be 0. */
bool excerpt_fit(const struct excerpt *excerpt, const struct profile *profile,
                 enum profile_table table, void *row);
