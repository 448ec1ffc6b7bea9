#include "backend/windows/system_calls.h"

#include <windows.h>

#include "base/macros.h"

/* Each stub takes this many bytes, of which the first come before the call. */
enum { STUB_SIZE = 32, STUB_START = 8 };

static struct system_call {
    const char *name;
    enum stop_place place;
    uintptr_t stub; /* 0 if this Windows has none */
} calls[] = {
    {"NtWaitForSingleObject", PLACE_WAIT},
    {"NtWaitForMultipleObjects", PLACE_WAIT},
    {"NtSignalAndWaitForSingleObject", PLACE_WAIT},
    {"NtDelayExecution", PLACE_WAIT},
    {"NtWaitForAlertByThreadId", PLACE_WAIT}, /* locks and condition variables */
    {"NtWaitForKeyedEvent", PLACE_WAIT},
    {"NtWaitForWorkViaWorkerFactory", PLACE_WAIT}, /* an idle thread of Windows' own pool */
    {"NtRemoveIoCompletion", PLACE_WAIT},
    {"NtRemoveIoCompletionEx", PLACE_WAIT},
    {"NtAlpcSendWaitReceivePort", PLACE_WAIT},
    {"NtRequestWaitReplyPort", PLACE_WAIT},
    {"NtUserGetMessage", PLACE_WAIT},
    {"NtUserWaitMessage", PLACE_WAIT},
    {"NtUserMsgWaitForMultipleObjectsEx", PLACE_WAIT},
    /* A file in the cache is work. A disk, a pipe, a socket or the console is a wait. */
    {"NtReadFile", PLACE_READ_OR_WRITE},
    {"NtWriteFile", PLACE_READ_OR_WRITE},
    {"NtDeviceIoControlFile", PLACE_READ_OR_WRITE},
    {"NtFsControlFile", PLACE_READ_OR_WRITE},
    {"NtFlushBuffersFile", PLACE_READ_OR_WRITE},
    {"NtLockFile", PLACE_READ_OR_WRITE},
    {"NtCreateFile", PLACE_READ_OR_WRITE},
    {"NtOpenFile", PLACE_READ_OR_WRITE},
};

void system_calls_init(void)
{
    const HMODULE libraries[] = {GetModuleHandleW(L"ntdll.dll"),
                                 LoadLibraryExW(L"win32u.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32)};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        for (size_t j = 0; j < COUNT_OF(libraries) && libraries[j] && !calls[i].stub; j++)
            calls[i].stub = (uintptr_t)GetProcAddress(libraries[j], calls[i].name);
}

enum stop_place system_call_at(uintptr_t pc)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i].stub && pc > calls[i].stub + STUB_START && pc < calls[i].stub + STUB_SIZE)
            return calls[i].place;
    return PLACE_CODE;
}
