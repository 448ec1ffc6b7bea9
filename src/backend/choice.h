/* Which R the user means by a process id. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "sampler/target.h"

/* `found` are the nearest R processes at or below process `id`, which is called `name`. */
MUST_CHECK struct error *choice_of_process(pid_t id, const char *name, const pid_vector *found,
                                           pid_t *pid);
