/* Callgrind's format, the input of callgrind_annotate and KCachegrind. */
#pragma once

#include <stdio.h>

#include "profile/call_tree.h"

/* Costs are nanoseconds, bytes or blocks. The call tree must have lines. */
void callgrind_write(FILE *out, const struct call_tree *tree);
