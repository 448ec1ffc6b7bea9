/* The call tree, from the roots down or from the leaves up. */
#pragma once

#include "profile/call_tree.h"
#include "report/data.h"
#include "report/terminal_text.h"

enum tree_direction { TREE_TOP_DOWN, TREE_BOTTOM_UP };

struct tree_node {
    uint32_t function;
    uint32_t depth; /* 0 for a root */
    bool is_recursive;
    uint64_t self; /* bottom-up, only a root has any */
    uint64_t total;
};

/* Parents come before their children, and heavier children first. */
typedef VECTOR(struct tree_node) tree_nodes;

/* Lists the nodes that have at least `least_share` of the time. A function that calls itself, or a
 * cycle of calls that repeats, is there once. The call tree must not have lines. */
void tree_find(const struct call_tree *tree, enum tree_direction direction, double least_share,
               tree_nodes *nodes);

/* A chain of calls in which nothing else takes time is one entry. */
void tree_write_text(struct terminal_text *screen, const struct call_tree *tree,
                     enum tree_direction direction, const tree_nodes *nodes);

void tree_write_data(struct text *out, const struct call_tree *tree, const tree_nodes *nodes,
                     enum data_format format);
