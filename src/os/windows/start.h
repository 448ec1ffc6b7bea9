/* Starting a program. `arguments` end with NULL, and the first is found by path_find_program; it
 * must be an .exe. `standard` are its input, output and errors, with NULL or INVALID_HANDLE_VALUE
 * for nothing. It inherits no other handle, and gets this process's variables and folder. */
#pragma once

#include <stdbool.h>
#include <windows.h>

/* `flags` are those of CreateProcessW. The caller closes both handles. A failure sets errno. */
bool start_process(char *const *arguments, const HANDLE standard[3], DWORD flags,
                   PROCESS_INFORMATION *started);

enum start_mode {
    START_DETACHED, /* it outlives this process, and has no console */
    START_HIDDEN,   /* it ends with this process; its console has no window, and gets no Ctrl-C */
    START_ALONGSIDE /* it ends with this process, and shares its console if it has one */
};

/* For a program that works for mixprof. Returns the process, which the caller closes; or NULL. */
HANDLE start_program(char *const *arguments, const HANDLE standard[3], enum start_mode mode);
