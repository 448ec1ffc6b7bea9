/* A profile's samples, counted once under a selection. Any number of views can be made from it. */
#pragma once

#include "profile/matches.h"

struct weight {
    uint64_t ns;
    uint64_t samples;
    double variance; /* of `ns`, from sampling alone */
};

static inline void weight_add(struct weight *sum, struct weight more)
{
    sum->ns += more.ns;
    sum->samples += more.samples;
    sum->variance += more.variance;
}

enum tally_mark {
    MARK_LAUNCHER = 1, /* all start-up, except in a raw view */
    MARK_OFF_WALL = 2, /* not part of the wall time; see selection.keeps_every_thread */
};

/* The samples that share a raw stack, a thread, a clock and a region. */
struct tally {
    struct tally_key {
        struct fold_key {
            uint32_t anchor; /* what a worker's stack hangs under */
            uint32_t stack;
        } fold;
        uint32_t thread;
        enum sample_clock clock;
        uint32_t region;
        uint32_t marks;
    } key;
    struct weight weight;
};

struct listed_sample {
    uint64_t time_ns;
    uint64_t weight_ns;
    uint32_t tally; /* an index */
};

struct census {
    const struct profile *profile;
    const struct selection *selection;
    struct roster roster;
    struct matches matches;
    /* Of the selected threads and times. Waits are here whichever the metric is. */
    VECTOR(struct tally) tallies;
    VECTOR(struct listed_sample) samples; /* if the selection lists them */
    uint64_t unselected_ns;

    /* In the whole profile. */
    uint64_t cpu_ns;
    uint64_t longest_thread_ns;
    struct sample crash; /* the last; its stack is 0 if nothing crashed */
};

/* The profile and the selection must outlive the census. Deinitialise it even after an error. */
MUST_CHECK struct error *census_init(struct census *census, const struct profile *profile,
                                     const struct selection *selection);
void census_deinit(struct census *census);
