/* Folded stacks, the input of flamegraph.pl and of many other viewers. */
#pragma once

#include <stdio.h>

#include "profile/call_tree.h"

/* One stack a line, root first and joined by semicolons, then a space and its microseconds, bytes
 * or count. */
void folded_write(FILE *out, const struct call_tree *tree);

/* Adds a frame to such a stack. */
void folded_append(struct text *stack, const struct named_function *function);
