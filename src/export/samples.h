/* Every sample as a row of TSV, for analyses of one's own. */
#pragma once

#include <stdio.h>

#include "profile/call_tree.h"

/* The selection must list samples. */
void samples_write(FILE *out, const struct call_tree *tree);
