#include "backend/windows/guard.h"

#include <wchar.h>

#include "backend/windows/process.h"
#include "backend/windows/shared.h"

enum { START_LIMIT_MS = 30000, PATH_LIMIT = 32768 };

static HANDLE guard;
/* The id of the thread that may be suspended, or 0. Resuming one that is not does nothing. */
static _Atomic DWORD *held;

static HANDLE open_shared(DWORD recorder)
{
    held = shared_memory_open(L"held", recorder, sizeof *held).bytes;
    return held ? shared_event_open(L"guarded", recorder) : NULL;
}

/* It has no console whose closing would end it, and is outside the recorder's job if it may be. */
static bool spawn(PROCESS_INFORMATION *started)
{
    static wchar_t path[PATH_LIMIT];
    wchar_t folder[MAX_PATH];
    wchar_t command[64];
    STARTUPINFOW startup = {sizeof startup};
    swprintf(command, COUNT_OF(command), L"mixprof serve --guard %lu", GetCurrentProcessId());
    return GetModuleFileNameW(NULL, path, PATH_LIMIT) && GetSystemDirectoryW(folder, MAX_PATH) &&
           (CreateProcessW(path, command, NULL, NULL, FALSE,
                           DETACHED_PROCESS | CREATE_BREAKAWAY_FROM_JOB, NULL, folder, &startup,
                           started) ||
            CreateProcessW(path, command, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, folder,
                           &startup, started));
}

struct error *guard_start(void)
{
    static const char purpose[] = "start the process that keeps R safe if mixprof is killed";
    PROCESS_INFORMATION started;
    HANDLE ready = open_shared(GetCurrentProcessId());
    if (!ready || !spawn(&started))
        return windows_error("cannot %s", purpose);
    CloseHandle(started.hThread);
    const HANDLE awaited[] = {ready, started.hProcess};
    if (WaitForMultipleObjects(COUNT_OF(awaited), awaited, FALSE, START_LIMIT_MS) != WAIT_OBJECT_0)
        return error_failure("cannot %s: it does not answer", purpose);
    guard = started.hProcess;
    return NULL;
}

bool guard_is_alive(void)
{
    return guard && process_is_alive(guard);
}

bool guard_suspend(HANDLE thread, DWORD id)
{
    if (!guard_is_alive())
        return false;
    *held = id;
    if (SuspendThread(thread) == (DWORD)-1)
        *held = 0;
    return *held != 0;
}

/* It fails only for a thread that has ended. */
void guard_resume(HANDLE thread)
{
    ResumeThread(thread);
    *held = 0;
}

struct error *guard_watch(DWORD recorder)
{
    HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, recorder);
    HANDLE ready = process ? open_shared(recorder) : NULL;
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    if (!ready || !SetEvent(ready) || WaitForSingleObject(process, INFINITE) != WAIT_OBJECT_0)
        return windows_error("cannot watch process %lu", recorder);
    HANDLE thread = *held ? OpenThread(THREAD_SUSPEND_RESUME, FALSE, *held) : NULL;
    if (thread)
        ResumeThread(thread);
    return NULL;
}
