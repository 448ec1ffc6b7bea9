/* The call graph in Graphviz's language. */
#pragma once

#include "profile/call_tree.h"

/* Draws at most `limit` functions, each with at least `least_share` of the time. A dashed edge
 * passes through functions that are left out. The call tree must not have lines. */
void dot_write(struct text *out, const struct call_tree *tree, double least_share, size_t limit);
