/* A call tree as an Rprof file, for summaryRprof() and profvis. */
#pragma once

#include <stdio.h>

#include "profile/call_tree.h"

/* The format has no weights, so a line is written whenever the time adds up to another interval.
 * The call tree must have lines, be of time, and list its samples. */
void rprof_write(FILE *out, const struct call_tree *tree);
