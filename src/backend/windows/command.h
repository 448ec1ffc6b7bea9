/* Starting the command of `mixprof run`. This also implements backend_find_rscript and
 * backend_exit_like. */
#pragma once

#include <windows.h>

#include "base/error.h"

/* Starts it with this process's console and standard handles. `*process` stays open. */
MUST_CHECK struct error *command_start(char *const *arguments, HANDLE *process);

/* For a command that has ended. */
DWORD command_exit_code(void);
