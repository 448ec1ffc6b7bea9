/* A view's tree with each recursion in it once. */
#pragma once

#include "profile/call_tree.h"

struct call {
    uint32_t parent; /* has a lower number; 0 is the root, which is no call */
    uint32_t function;
    bool is_recursive;
    uint64_t self;
    uint64_t total;
    uint32_t first_child;
    uint32_t next_sibling;
};

typedef VECTOR(struct call) calls;

/* Fills an empty tree with the functions that the view lists. Returns the call of each of the
 * view's nodes, which the caller frees. The view must not have lines. */
uint32_t *recursion_collapse(const struct view *view, calls *tree);
