/* Keeping the user's code out of what is made from a profile, for --no-source.
 *
 * This deals with the texts that may hold code in passing. The lines of sources and the deparsed
 * calls stay in the profile, since findings and comparisons go by them; they are withheld where
 * they would be shown, by place_quote. */
#pragma once

#include "profile/profile.h"

/* A copy in which a run's command is the name of its script at most, a process's is the name of its
 * program, and the notes are only counted. It lives in `arena`, shares the rest with `profile`, and
 * is not to be closed. */
const struct profile *profile_redact(const struct profile *profile, struct arena *arena);

/* Whether an R function is named after the code that called it, as Rprof's `handlers[["key"]]` is.
 */
bool name_is_code(const char *name);
