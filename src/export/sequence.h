/* Iterating over a call tree's samples, for the formats that keep each one. Its selection must list
 * them. */
#pragma once

#include "profile/call_tree.h"

struct step {
    const struct listed_sample *sample;
    const struct call_tree_leaf *leaf;
};

typedef VECTOR(struct step) step_vector;

/* In the order that they were recorded, or else thread by thread in order of time. */
step_vector sequence_of(const struct call_tree *tree, bool is_by_thread);

/* Replaces `path` with the nodes from `node` to the root. */
void sequence_path(const struct call_tree *tree, uint32_t node, id_vector *path);

/* A name that no other function of the call tree has. */
static inline const char *unique_name(const struct named_function *function)
{
    return string_equals(function->distinct_name, function->name) ? function->label
                                                                  : function->distinct_name;
}
