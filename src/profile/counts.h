/* The exact call counts of each function and each caller-callee pair. They are those of the whole
 * profile, whatever is selected. */
#pragma once

#include "profile/fold.h"

struct function_calls {
    uint64_t count;
    uint64_t recursive;     /* the part of that from the function itself */
    enum obstacle obstacle; /* why there may have been more */
    bool makes_tail_calls;
};

static inline bool calls_are_known(struct function_calls calls)
{
    return calls.count > 0 || calls.obstacle != OBSTACLE_NONE;
}

struct counted_site {
    struct folded_frame caller;
    uint32_t callee;
    enum arc_kind kind;
    uint32_t origin; /* for a tail call, the function that called `caller`, as stacks show it */
    uint64_t count;
};

struct counted_pair {
    uint32_t caller;
    uint32_t callee;
    uint64_t count;
    enum arc_kind kind; /* ARC_CALL only if all its calls are */
};

struct counts {
    bool were_asked_for;
    bool cover_all_runs;              /* each run counted the same */
    struct function_calls *functions; /* for each of the function index's */
    VECTOR(struct counted_site) sites;
    VECTOR(struct counted_pair) pairs;
};

/* Unless `is_raw`, a call from R's own C code to another library is one from <interpreter>. */
void counts_init(struct counts *counts, const struct profile *profile,
                 const struct function_index *index, bool is_raw);
void counts_deinit(struct counts *counts);
