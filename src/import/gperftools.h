/* Between gperftools' files and profiles. */
#pragma once

#include "import/import.h"
#include "import/gperftools_file.h"

/* The full profile is at the gperftools file's path with this added. */
#define COMPANION_SUFFIX ".mixprof"

/* The file has no build ids, so a library gives names only if it is no newer than the file, has its
 * code where the file says, and has a call before the return addresses. */
MUST_CHECK struct error *gperftools_import(struct import *import);

/* Fills `run`, whose period and `counts_waits` are set, with the native stacks of a process and its
 * forks. Its addresses are made up, and so are the mappings that explain them. */
MUST_CHECK struct error *gperftools_export(const struct profile *profile, uint32_t pid,
                                           struct gperftools_run *run);
