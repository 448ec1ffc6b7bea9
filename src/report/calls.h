/* Who calls whom, and for how long, from the real stacks. */
#pragma once

#include "profile/call_tree.h"

struct edge {
    uint32_t caller;
    uint32_t callee;
    uint64_t self;   /* in the callee itself, when called from there */
    uint64_t total;  /* a sample counts once, however often the pair is on its stack */
    uint64_t direct; /* the part of that with no function left out between the two */
    uint64_t calls;  /* 0 unless they were counted */
    enum arc_kind kind;
};

/* Heaviest first. */
typedef VECTOR(struct edge) edges;

/* Joins the functions that `is_kept`, which has a flag for each of the function index's, through
 * those that are not. If it is NULL, all are kept. A pair that was counted is there even if it has
 * no time. */
void calls_find(const struct call_tree *tree, const bool *is_kept, edges *found);
