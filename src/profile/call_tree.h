/* A census folded into the tree of stacks that every report is made from. */
#pragma once

#include "profile/sample_totals.h"
#include "profile/fold.h"

struct view_node {
    struct folded_frame frame;
    uint32_t parent; /* has a lower number; 0 is the root, which is no frame */
    uint32_t first_child;
    uint32_t next_sibling;
    struct weight self;
    struct weight total;
};

/* A tally, and the node that it ends at. */
struct view_leaf {
    uint32_t node;
    enum category category;
    uint32_t inner_traits; /* of the raw frames inside the innermost R function */
    const struct tally *tally;
    bool is_copy;
};

enum view_detail {
    /* One node for all of a function's lines. R's top level is there only if no R function is. */
    VIEW_FUNCTIONS = 0,
    VIEW_LINES = 1,
    VIEW_MINE = 2,      /* a flag: as with --mine, which the selection may ask for too */
    VIEW_RAW = 4,       /* likewise for --raw */
    VIEW_WHOLE = 8,     /* a flag: as if the selection had neither */
    VIEW_INLINING = 16, /* a flag: frames say whether they are inlined */
};

struct view {
    const struct census *census;
    const struct profile *profile;
    const struct selection *selection;
    const struct roster *roster;
    enum view_detail detail;
    enum metric metric;
    VECTOR(struct view_node) nodes;
    VECTOR(struct view_leaf) leaves;

    struct weight total;
    uint64_t unselected; /* what the selection left out */
    uint64_t complete_samples;
    uint64_t named_samples;
    /* Of the threads that the wall metric follows, whichever the metric is. */
    uint64_t waiting_ns;
    uint64_t stackless_ns; /* the part of that for which the system forbade reading the stack */
    uint64_t idle_ns;      /* at R's prompt, which is left out */
};

/* The census must outlive the view. */
struct view *view_create(const struct census *census, enum view_detail detail);
/* For CPU time, or a metric of memory if the census has read that, whatever the selection's is. */
struct view *view_create_of(const struct census *census, enum view_detail detail,
                            enum metric metric);
void view_destroy(struct view *view);

static inline const struct named_function *view_function(const struct view *view, uint32_t node)
{
    return &view->roster->functions.items[view->nodes.items[node].frame.function];
}

/* The part of the total that is work. */
uint64_t view_work(const struct view *view);

/* Whether --package and --library let a function be listed. */
bool view_lists(const struct view *view, uint32_t function);

/* Whether --hide and --mine leave a function in the stacks. */
bool view_keeps(const struct view *view, uint32_t function);

/* The node after `node` in a walk that visits parents first, or 0 at the end. It calls `leave` for
 * each node that it is done with. Start from the root. */
uint32_t view_next(const struct view *view, uint32_t node,
                   void (*leave)(void *state, uint32_t node), void *state);
