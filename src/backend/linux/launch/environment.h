/* The environment variables that bring the agent into a program. */
#pragma once

#include "backend/linux/wire/channel.h"
#include "base/error.h"

/* The folder that holds the agent: lib/mixprof, beside this executable's. The caller frees it. */
MUST_CHECK struct error *environment_find_support(char **folder);

/* Sets them in this process, for its children. */
void environment_export(const char *folder, const struct settings *settings, bool keeps_source);
