#include "report/exit_codes.h"

#include "profile/profile.h"

enum { FIRST_REAL_TIME_SIGNAL = 34, LAST_SIGNAL = 64 };

/* Windows' own codes have one of their top two bits set. */
#define FIRST_WINDOWS_CODE 0x40000000U

/* As a shell prints them, from 1. */
static const char *const linux_signals[] = {
    "Hangup",
    "Interrupt",
    "Quit",
    "Illegal instruction",
    "Trace/breakpoint trap",
    "Aborted",
    "Bus error",
    "Floating point exception",
    "Killed",
    "User defined signal 1",
    "Segmentation fault",
    "User defined signal 2",
    "Broken pipe",
    "Alarm clock",
    "Terminated",
    "Stack fault",
    "Child exited",
    "Continued",
    "Stopped (signal)",
    "Stopped",
    "Stopped (tty input)",
    "Stopped (tty output)",
    "Urgent I/O condition",
    "CPU time limit exceeded",
    "File size limit exceeded",
    "Virtual timer expired",
    "Profiling timer expired",
    "Window changed",
    "I/O possible",
    "Power failure",
    "Bad system call",
};

static const struct {
    uint32_t code;
    const char *meaning;
} windows_codes[] = {
    {0x40000015, "it called abort()"},
    {0x40010004, "ended by a debugger, or as Windows shut down"},
    {0x80000003, "a breakpoint"},
    {0xC0000005, "access violation"},
    {0xC0000006, "a mapped file could not be read"},
    {0xC0000017, "out of memory"},
    {0xC000001D, "illegal instruction"},
    {0xC000007B, "a DLL is damaged, or for another processor"},
    {0xC000008E, "floating-point division by zero"},
    {0xC0000094, "integer division by zero"},
    {0xC0000095, "integer overflow"},
    {0xC0000096, "privileged instruction"},
    {0xC00000FD, "stack overflow"},
    {0xC000012D, "out of memory"},
    {0xC0000135, "a DLL was not found"},
    {0xC0000139, "a DLL lacks a function"},
    {0xC000013A, "interrupted by Ctrl-C, or its console was closed"},
    {0xC0000142, "a DLL failed to start"},
    {0xC0000374, "heap corruption"},
    {0xC0000409, "it called abort(), or overran a buffer on the stack"},
    {0xE06D7363, "a C++ exception was not caught"},
};

static const char *find_meaning(uint32_t code)
{
    for (size_t i = 0; i < COUNT_OF(windows_codes); i++)
        if (windows_codes[i].code == code)
            return windows_codes[i].meaning;
    return NULL;
}

const char *exit_describe_signal(struct arena *arena, const struct run *run, uint32_t number)
{
    if (run_is_on_windows(run))
        return FIRST_OF(find_meaning(number), arena_format(arena, "exception 0x%08X", number));
    if (number >= 1 && number <= COUNT_OF(linux_signals))
        return linux_signals[number - 1];
    if (number >= FIRST_REAL_TIME_SIGNAL && number <= LAST_SIGNAL)
        return arena_format(arena, "Real-time signal %u", number - FIRST_REAL_TIME_SIGNAL);
    return arena_format(arena, "Unknown signal %u", number);
}

const char *exit_describe_status(struct arena *arena, const struct run *run)
{
    uint32_t status = run->exit_status;
    if (!run_is_on_windows(run) || status < FIRST_WINDOWS_CODE)
        return arena_format(arena, "%u", status);
    const char *meaning = find_meaning(status);
    return meaning ? arena_format(arena, "0x%08X (%s)", status, meaning)
                   : arena_format(arena, "0x%08X", status);
}
