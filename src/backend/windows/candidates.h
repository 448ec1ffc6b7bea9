/* The R processes that `attach` and `dump` can be given. This also implements the functions of
 * backend/backend.h that list, find and describe them. */
#pragma once

#include <windows.h>

#include "backend/backend.h"

/* Adds the nearest R processes that descend from `pid`. */
void candidates_below(DWORD pid, pid_vector *pids);

/* Why process_open has just failed. */
MUST_CHECK struct error *candidates_explain_refusal(DWORD pid);
