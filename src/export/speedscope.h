/* speedscope's JSON, with a profile for each thread, in order of time. */
#pragma once

#include <stdio.h>

#include "profile/call_tree.h"

/* The call tree must list its samples. */
void speedscope_write(FILE *out, const struct call_tree *tree);
