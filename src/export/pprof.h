/* pprof's profile.proto, gzipped, with every metric that the profile has. */
#pragma once

#include <stdio.h>

#include "profile/call_tree.h"

/* Makes a selection count all the metrics. Its own stays the one that pprof shows first. */
void pprof_widen(struct selection *selection);

/* The call tree must have lines and inlining. */
void pprof_write(FILE *out, const struct call_tree *tree);
