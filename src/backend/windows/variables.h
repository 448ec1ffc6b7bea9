/* The environment variables of what is recorded. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

/* Adds a name and a value for each variable. They let mixprof.h find mixprof's library, and have R
 * build code with its lines. `*support` becomes the folder of mixprof's files. */
MUST_CHECK struct error *variables_for_children(struct arena *arena, string_vector *variables,
                                                const char **support);

/* Sets them in this process. */
MUST_CHECK struct error *variables_export(const string_vector *variables);
