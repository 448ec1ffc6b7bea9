#include "backend/windows/system_calls.h"

#include <windows.h>

#include <psapi.h>

#include "base/macros.h"

/* A stub starts with "mov r10, rcx; mov eax, NUMBER", and makes its call within this many bytes. */
static const unsigned char stub_start[] = {0x4c, 0x8b, 0xd1, 0xb8};
enum { STUB_SIZE = 32, STUB_START_SIZE = 8 };

static const char *const waiting_calls[] = {
    "NtWaitForSingleObject",
    "NtWaitForMultipleObjects",
    "NtSignalAndWaitForSingleObject",
    "NtDelayExecution",
    "NtWaitForAlertByThreadId", /* locks and condition variables */
    "NtWaitForKeyedEvent",
    "NtWaitForWorkViaWorkerFactory", /* an idle thread of Windows' own pool */
    "NtRemoveIoCompletion",
    "NtRemoveIoCompletionEx",
    "NtAlpcSendWaitReceivePort",
    "NtRequestWaitReplyPort",
    "NtUserGetMessage",
    "NtUserWaitMessage",
    "NtUserMsgWaitForMultipleObjectsEx",
};

static uintptr_t waiting_stubs[COUNT_OF(waiting_calls)]; /* 0 where this Windows has none */
static MODULEINFO libraries[2];

void system_calls_init(void)
{
    const HMODULE loaded[] = {GetModuleHandleW(L"ntdll.dll"),
                              LoadLibraryExW(L"win32u.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32)};
    for (size_t i = 0; i < COUNT_OF(loaded) && loaded[i]; i++) {
        GetModuleInformation(GetCurrentProcess(), loaded[i], &libraries[i], sizeof *libraries);
        for (size_t j = 0; j < COUNT_OF(waiting_calls); j++)
            if (!waiting_stubs[j])
                waiting_stubs[j] = (uintptr_t)GetProcAddress(loaded[i], waiting_calls[j]);
    }
}

/* This reads mixprof's own copy of the code. */
static bool is_in_stub(uintptr_t pc)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        uintptr_t offset = pc - (uintptr_t)libraries[i].lpBaseOfDll;
        if (offset < STUB_SIZE || offset >= libraries[i].SizeOfImage)
            continue;
        for (size_t back = STUB_START_SIZE + 1; back < STUB_SIZE; back++)
            if (memcmp((const void *)(pc - back), stub_start, sizeof stub_start) == 0)
                return true;
    }
    return false;
}

/* The waits are known by address, since antivirus software may have overwritten a stub's start. */
enum stop_place system_call_at(uintptr_t pc)
{
    for (size_t i = 0; i < COUNT_OF(waiting_stubs); i++)
        if (pc > waiting_stubs[i] + STUB_START_SIZE && pc < waiting_stubs[i] + STUB_SIZE)
            return PLACE_WAIT;
    return is_in_stub(pc) ? PLACE_SYSTEM_CALL : PLACE_CODE;
}
