#include "rglue/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#include "../../../inst/include/mixprof.h"

/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
#define CONTROL_IN(library)                                                                        \
    ((const struct control *)(uintptr_t)GetProcAddress(library, CONTROL_SYMBOL))

/* A recorder names its library in a variable, which its command and R's children inherit. */
const struct control *system_find_control(void)
{
    const char *path = getenv(MIXPROF_LIBRARY_VARIABLE);
    HMODULE library = path ? LoadLibraryA(path) : NULL;
    return library ? CONTROL_IN(library) : NULL;
}

const char *system_load_control(const char *path, const struct control **control)
{
    static char sentence[2 * MAX_PATH];
    HMODULE library = LoadLibraryA(path);
    *control = library ? CONTROL_IN(library) : NULL;
    if (!*control)
        snprintf(sentence, sizeof sentence, "cannot load %s (Windows error %lu)", path,
                 GetLastError());
    return *control ? NULL : sentence;
}

/* Windows asks for no consent. */
const char *system_allow_tracers(bool is_allowed)
{
    (void)is_allowed;
    return NULL;
}

bool system_has_process(int pid)
{
    HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, (DWORD)pid);
    if (!process)
        return GetLastError() == ERROR_ACCESS_DENIED;
    bool is_alive = WaitForSingleObject(process, 0) == WAIT_TIMEOUT;
    CloseHandle(process);
    return is_alive;
}

double system_seconds(void)
{
    LARGE_INTEGER count;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (double)count.QuadPart / (double)frequency.QuadPart;
}
