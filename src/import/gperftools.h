/* A gperftools file as a profile. */
#pragma once

#include "import/gperftools_file.h"
#include "import/import.h"

/* The full profile is at the gperftools file's path with this added. */
#define COMPANION_SUFFIX ".mixprof"

/* The file has no build ids, so a library gives names only if it is no newer than the file, has its
 * code where the file says, and has a call before the return addresses. */
MUST_CHECK struct error *gperftools_import(struct import *import);
