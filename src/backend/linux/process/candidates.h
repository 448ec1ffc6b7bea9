/* Finding the processes that have R in them. This reads /proc alone. */
#pragma once

#include "backend/backend.h"
#include "backend/linux/process/proc.h"

/* The nearest descendants of `pid` that have R. */
void candidates_below(pid_t pid, pid_vector *pids);
