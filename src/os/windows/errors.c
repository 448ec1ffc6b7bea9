#include "os/windows/errors.h"

#include <errno.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/heap.h"
#include "os/os.h"
#include "os/windows/wide.h"

/* An errno above this is a code of Windows' for which C has no name. */
enum { FIRST_SYSTEM_ERRNO = 1 << 16, MESSAGE_LIMIT = 512 };

static const struct {
    DWORD code;
    int cause;
} causes[] = {
    {ERROR_FILE_NOT_FOUND, ENOENT},  {ERROR_PATH_NOT_FOUND, ENOENT},
    {ERROR_INVALID_DRIVE, ENOENT},   {ERROR_ACCESS_DENIED, EACCES},
    {ERROR_WRITE_PROTECT, EROFS},    {ERROR_SHARING_VIOLATION, ETXTBSY},
    {ERROR_LOCK_VIOLATION, ETXTBSY}, {ERROR_USER_MAPPED_FILE, ETXTBSY},
    {ERROR_FILE_EXISTS, EEXIST},     {ERROR_ALREADY_EXISTS, EEXIST},
    {ERROR_DISK_FULL, ENOSPC},       {ERROR_HANDLE_DISK_FULL, ENOSPC},
    {ERROR_FILE_TOO_LARGE, EFBIG},   {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
    {ERROR_OUTOFMEMORY, ENOMEM},     {ERROR_TOO_MANY_OPEN_FILES, EMFILE},
    {ERROR_INVALID_HANDLE, EBADF},   {ERROR_BROKEN_PIPE, EPIPE},
    {ERROR_NO_DATA, EPIPE},          {ERROR_BAD_EXE_FORMAT, ENOEXEC},
};

char *windows_explain(DWORD code)
{
    wchar_t message[MESSAGE_LIMIT];
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                      FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                  NULL, code, 0, message, MESSAGE_LIMIT, NULL);
    while (length > 0 && wcschr(L". \r\n", message[length - 1]))
        message[--length] = L'\0';
    return length > 0 ? wide_to_utf8(message) : heap_format("Windows error %lu", code);
}

bool windows_fail(void)
{
    errno = FIRST_OF(os_errno_of((int)GetLastError()), EIO);
    return false;
}

int os_errno_of(int code)
{
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (causes[i].code == (DWORD)code)
            return causes[i].cause;
    return code == 0 ? 0 : code > 0 && code < FIRST_SYSTEM_ERRNO ? FIRST_SYSTEM_ERRNO + code : EIO;
}

const char *os_explain(int cause)
{
    static _Thread_local char message[MESSAGE_LIMIT];
    if (cause == ETXTBSY)
        return "another program has it open";
    if (cause < FIRST_SYSTEM_ERRNO)
        return strerror(cause);
    char *words = windows_explain((DWORD)(cause - FIRST_SYSTEM_ERRNO));
    snprintf(message, sizeof message, "%s", words);
    free(words);
    return message;
}
