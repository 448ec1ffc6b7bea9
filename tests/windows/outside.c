/* What the tests do to other processes. Each function leaves 0 in ids[0] if it has done so. */
#include <windows.h>

#include <tlhelp32.h>

enum { TRY_LIMIT = 100000 };

/* As the user's Ctrl-C in the console of process ids[0]. */
void press_ctrl_c(int *ids)
{
    FreeConsole();
    ids[0] = !(AttachConsole(ids[0]) && SetConsoleCtrlHandler(NULL, TRUE) &&
               GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0));
}

static HANDLE open_first_thread(DWORD pid)
{
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = {sizeof entry};
    BOOL has_entry = Thread32First(snapshot, &entry);
    while (has_entry && entry.th32OwnerProcessID != pid)
        has_entry = Thread32Next(snapshot, &entry);
    CloseHandle(snapshot);
    return has_entry ? OpenThread(THREAD_ALL_ACCESS, FALSE, entry.th32ThreadID) : NULL;
}

/* Kills the recorder, ids[0], at a moment when it has suspended the R that is ids[1]. */
void kill_during_stop(int *ids)
{
    HANDLE recorder = OpenProcess(PROCESS_TERMINATE, FALSE, ids[0]);
    HANDLE sampler = open_first_thread(ids[0]);
    HANDLE r = open_first_thread(ids[1]);
    ids[0] = 1;
    for (int i = 0; i < TRY_LIMIT && recorder && sampler && r && ids[0]; i++) {
        CONTEXT context = {.ContextFlags = CONTEXT_CONTROL};
        SuspendThread(sampler);
        GetThreadContext(sampler, &context);
        BOOL is_held = SuspendThread(r) == 1;
        ResumeThread(r);
        if (is_held)
            ids[0] = !TerminateProcess(recorder, 1);
        else
            ResumeThread(sampler);
        Sleep(1);
    }
}
