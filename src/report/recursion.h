/* A call tree in which each recursive cycle appears once. */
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

/* Sets the totals and the links to children, from the parents and the self amounts. */
void calls_link(calls *tree);

/* Fills an empty tree with the functions that the call tree lists. Returns the call of each of the
 * call tree's nodes, which the caller frees. The call tree must not have lines. */
uint32_t *recursion_collapse(const struct call_tree *tree, calls *shown);
