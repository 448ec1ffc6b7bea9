/* A profile under a selection: the tree of folded stacks that every report is made from. */
#pragma once

#include "profile/fold.h"
#include "profile/matches.h"

struct weight {
    uint64_t ns;
    uint64_t samples;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
    sum->ns += more.ns;
    sum->samples += more.samples;
}

struct view_node {
    struct folded_frame frame;
    uint32_t parent; /* has a lower number; 0 is the root, which is no frame */
    uint32_t first_child;
    uint32_t next_sibling;
    struct weight self;
    struct weight total;
};

/* The samples of one thread that end at a node. Several leaves may have the same. */
struct view_leaf {
    uint32_t node;
    uint32_t thread;
    enum category category;
    enum sample_clock clock;
    struct weight weight;
};

enum view_detail {
    /* One node for all of a function's lines. R's top level is there only if no R function is. */
    VIEW_FUNCTIONS,
    VIEW_LINES,
};

struct view {
    const struct profile *profile;
    const struct selection *selection;
    enum view_detail detail;
    struct roster roster;
    struct matches matches;
    VECTOR(struct view_node) nodes;
    VECTOR(struct view_leaf) leaves;

    struct weight total;
    uint64_t unselected_ns; /* what the selection left out */
    uint64_t complete_samples;
    uint64_t named_samples;
    /* In the selection, of the threads that the wall metric follows, whichever the metric is. */
    uint64_t waiting_ns;
    uint64_t stackless_ns; /* the part of that for which the system forbade reading the stack */
    uint64_t idle_ns;      /* at R's prompt, which is left out */
    /* In the whole profile. */
    uint64_t cpu_ns;
    uint64_t longest_thread_ns;
    struct sample crash; /* the last; its stack is 0 if nothing crashed */
};

/* The profile and the selection must outlive the view. */
MUST_CHECK struct error *view_create(const struct profile *profile,
                                     const struct selection *selection, enum view_detail detail,
                                     struct view **view);
void view_destroy(struct view *view);

static inline const struct named_function *view_function(const struct view *view, uint32_t node)
{
    return &view->roster.functions.items[view->nodes.items[node].frame.function];
}

/* Whether --package and --library let a function be listed. */
bool view_lists(const struct view *view, uint32_t function);

/* The node after `node` in a walk that visits parents first, or 0 at the end. It calls `leave` for
 * each node that it is done with. Start from the root. */
uint32_t view_next(const struct view *view, uint32_t node,
                   void (*leave)(void *state, uint32_t node), void *state);
