#include "os/windows/console.h"

#include <stdlib.h>
#include <unistd.h>

#include "os/os.h"
#include "os/windows/handles.h"

/* The handle is a copy, since standard output is closed before the process ends. */
static struct {
    HANDLE screen;
    DWORD mode;
    UINT code_page;
} original;

static void restore(void)
{
    if (terminal_is_at(STDOUT_FILENO))
        fflush(stdout);
    SetConsoleMode(original.screen, original.mode);
    SetConsoleOutputCP(original.code_page);
}

/* A handler that is added later comes first, and this one runs only if the process is to end. */
static BOOL WINAPI restore_at_interrupt(DWORD event)
{
    (void)event;
    restore();
    return FALSE;
}

void console_prepare(void)
{
    int fd = terminal_is_at(STDOUT_FILENO) ? STDOUT_FILENO : STDERR_FILENO;
    HANDLE self = GetCurrentProcess();
    if (!GetConsoleMode(handle_of_descriptor(fd), &original.mode) ||
        !DuplicateHandle(self, handle_of_descriptor(fd), self, &original.screen, 0, FALSE,
                         DUPLICATE_SAME_ACCESS))
        return;
    original.code_page = GetConsoleOutputCP();
    atexit(restore);
    SetConsoleCtrlHandler(restore_at_interrupt, TRUE);
    SetConsoleOutputCP(CP_UTF8);
    /* An old console refuses, and terminal_takes_escapes then says so. */
    SetConsoleMode(original.screen, (original.mode & ~(DWORD)DISABLE_NEWLINE_AUTO_RETURN) |
                                        ENABLE_PROCESSED_OUTPUT |
                                        ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

/* isatty() would say so of NUL too. */
bool terminal_is_at(int fd)
{
    DWORD mode;
    return GetConsoleMode(handle_of_descriptor(fd), &mode);
}

bool terminal_takes_escapes(int fd)
{
    DWORD mode;
    return GetConsoleMode(handle_of_descriptor(fd), &mode) &&
           (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) &&
           !string_equals(FIRST_OF(getenv("TERM"), ""), "dumb");
}

bool terminal_size(int fd, size_t *columns, size_t *rows)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(handle_of_descriptor(fd), &screen))
        return false;
    *columns = (size_t)(screen.srWindow.Right - screen.srWindow.Left) + 1;
    *rows = (size_t)(screen.srWindow.Bottom - screen.srWindow.Top) + 1;
    return true;
}
