/* Joining profiles into one that has all their runs.
 *
 * Equal libraries, sources, functions and stacks become one row. Functions of different builds stay
 * apart in the file, and are joined by name when it is read, as those of a rebuilt library are. */
#pragma once

#include "base/table.h"
#include "profile/excerpt.h"
#include "profile/writer.h"

/* Set `writer` in a zeroed one. */
struct merger {
    struct writer *writer;
    struct table runs;
    string_vector run_paths;
};

/* Fails if the profile has a run that was added before, which would count twice. `path` must
 * outlive the merger. */
MUST_CHECK struct error *merger_add(struct merger *merger, const struct profile *profile,
                                    const char *path);

void merger_deinit(struct merger *merger);

/* Adds all of a profile, or if `excerpt` is not NULL, that part of its samples. */
MUST_CHECK struct error *profile_copy(const struct profile *profile, const struct excerpt *excerpt,
                                      struct writer *writer);
