/* The profile that CPUPROFILE asks for: of the whole process, or between signals. */
#pragma once

#include "backend/linux/gperftools/time_slice.h"

extern struct slice variables_slice;

/* Acts on the variables, as the library is loaded. */
void variables_obey(void);

/* Whether a signal may yet open a slice. */
bool variables_await_signal(void);

/* Fills `path` with `name`, made absolute, and `suffix`. Fails if there is no room. */
bool absolute_path(char path[PATH_MAX], const char *name, const char *suffix);
