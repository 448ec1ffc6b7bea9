/* What each process of a profile is to its run. */
#pragma once

#include "profile/profile.h"

struct process_role {
    /* Rscript and R's shell script each replace themselves, in the end with R. */
    bool is_launcher;
    /* The run's wall time follows its oldest living R, or if it has none its oldest process. This
     * is when the process becomes that one, which may be never. */
    uint64_t leads_from_ns;
};

/* A role for each row. The caller frees them. */
struct process_role *processes_find_roles(const struct profile *profile);
