/* What the R package's entry points need of the system. Each has a folder here that implements it.
 * A failure is a sentence that lasts until the next call. */
#pragma once

#include "backend/control.h"

/* That of a library which this process has already, or NULL. */
const struct control *system_find_control(void);

/* Loads the library at `path`. */
const char *system_load_control(const char *path, const struct control **control);

/* Lets any of the user's processes look into this one, or takes that back. */
const char *system_allow_tracers(bool is_allowed);

bool system_has_process(int pid);

/* On a clock that never goes back. */
double system_seconds(void);
