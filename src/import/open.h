/* Opening any file that holds a profile. Another profiler's is converted, into a temporary
 * database. */
#pragma once

#include "profile/profile.h"

MUST_CHECK struct error *import_open(const char *path, struct profile **profile);

/* The path of the full profile that was written beside the gperftools file at `path`, or NULL. The
 * caller frees it. */
char *import_find_companion(const char *path, bool *counts_waits);
