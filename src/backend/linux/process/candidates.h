/* Finding the processes that have R in them. This reads /proc alone. */
#pragma once

#include "backend/linux/process/proc.h"
#include "base/error.h"

/* Those of this user, or for root of all users, oldest first. */
void candidates_list(pid_vector *pids);

/* The nearest descendants of `pid` that have R. */
void candidates_below(pid_t pid, pid_vector *pids);

/* The R process that `id` means: its own, or the one below it. */
MUST_CHECK struct error *candidates_resolve(pid_t id, pid_t *pid);
