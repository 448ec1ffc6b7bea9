/* A suspended thread stays so when the process that suspended it dies. So each recorder has a
 * guard: a second process, which waits for it to end and then resumes the thread that it held. */
#pragma once

#include <windows.h>

#include "base/error.h"

/* For the recorder, from one thread. */

MUST_CHECK struct error *guard_start(void);
bool guard_is_alive(void);

/* As SuspendThread and ResumeThread, for one thread at a time. Without a guard, none is suspended.
 */
bool guard_suspend(HANDLE thread, DWORD id);
void guard_resume(HANDLE thread);

/* The guard's own work. It returns when the recorder has ended. */
MUST_CHECK struct error *guard_watch(DWORD recorder);
