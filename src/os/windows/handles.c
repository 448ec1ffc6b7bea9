#include "os/windows/handles.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>

#include "os/os.h"
#include "os/windows/errors.h"
#include "os/windows/wide.h"

enum { TRY_LIMIT = 40, TRY_INTERVAL_MS = 50 };

bool handle_wait_for_others(int *tries)
{
    if (++*tries > TRY_LIMIT)
        return false;
    Sleep(TRY_INTERVAL_MS);
    return true;
}

HANDLE handle_open(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
    wchar_t *wide = wide_path(path);
    HANDLE handle;
    int tries = 0;
    while ((handle = CreateFileW(wide, access, SHARE_ALL, NULL, disposition, flags, NULL)) ==
           INVALID_HANDLE_VALUE) {
        windows_fail();
        if (errno != ETXTBSY || !handle_wait_for_others(&tries))
            break;
    }
    free(wide);
    return handle;
}

int handle_to_descriptor(HANDLE handle)
{
    if (handle == INVALID_HANDLE_VALUE)
        return -1;
    int fd = _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT);
    if (fd < 0)
        CloseHandle(handle);
    return fd;
}

HANDLE handle_of_descriptor(int fd)
{
    /* A standard descriptor with nothing behind it has -2. */
    intptr_t handle = fd < 0 ? -1 : _get_osfhandle(fd);
    return handle == -2 ? INVALID_HANDLE_VALUE : (HANDLE)handle;
}

static int keep_from_children(int fd)
{
    if (fd >= 0)
        SetHandleInformation(handle_of_descriptor(fd), HANDLE_FLAG_INHERIT, 0);
    return fd;
}

int descriptor_copy(int fd)
{
    return keep_from_children(_dup(fd));
}

void descriptor_replace(int fd, int source)
{
    if (_dup2(source, fd) == 0)
        keep_from_children(fd);
}

ptrdiff_t descriptor_read_at(int fd, uint64_t offset, void *bytes, size_t size)
{
    struct file_status status;
    if (!descriptor_status(fd, &status))
        return -1;
    if (status.kind != FILE_REGULAR) {
        errno = status.kind == FILE_FOLDER ? EISDIR : ESPIPE;
        return -1;
    }
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD count = 0;
    if (ReadFile(handle_of_descriptor(fd), bytes, (DWORD)MIN(size, MAXDWORD), &count, &place) ||
        GetLastError() == ERROR_HANDLE_EOF)
        return count;
    windows_fail();
    return -1;
}

bool descriptor_empty(int fd)
{
    FILE_END_OF_FILE_INFO end = {0};
    return SetFileInformationByHandle(handle_of_descriptor(fd), FileEndOfFileInfo, &end,
                                      sizeof end) ||
           windows_fail();
}
