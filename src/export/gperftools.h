/* A profile as a gperftools file. */
#pragma once

#include "import/gperftools.h"

/* Fills `run`, whose period and `counts_waits` are set, with the native stacks of a process and its
 * forks. Its addresses are made up, and so are the mappings that explain them. */
MUST_CHECK struct error *gperftools_export(const struct profile *profile, uint32_t pid,
                                           struct gperftools_run *run);
