/* Opening files, and asking about them. */
#include <errno.h>
#include <io.h>
#include <stdlib.h>

#include "base/heap.h"
#include "os/os.h"
#include "os/windows/errors.h"
#include "os/windows/handles.h"
#include "os/windows/wide.h"

/* A FILETIME counts tenths of microseconds from 1601. */
#define TICKS_PER_SECOND INT64_C(10000000)
#define SECONDS_BEFORE_1970 INT64_C(11644473600)

/* Needs no right to the contents, and so works whoever has the file open. */
static HANDLE open_to_ask(const char *path)
{
    return handle_open(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

/* To open a pipe, even to ask about it, would use up its one connection. */
static bool is_device(const char *path)
{
    char *absolute = path_absolute(path);
    bool is_one = absolute && string_starts_with(absolute, "//./");
    free(absolute);
    return is_one;
}

static bool handle_status(HANDLE handle, struct file_status *status)
{
    *status = (struct file_status){FILE_OTHER};
    if (GetFileType(handle) != FILE_TYPE_DISK)
        return true;
    BY_HANDLE_FILE_INFORMATION file;
    if (!GetFileInformationByHandle(handle, &file))
        return windows_fail();
    int64_t ticks = (int64_t)((uint64_t)file.ftLastWriteTime.dwHighDateTime << 32 |
                              file.ftLastWriteTime.dwLowDateTime);
    *status = (struct file_status){
        file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FILE_FOLDER : FILE_REGULAR,
        (uint64_t)file.nFileSizeHigh << 32 | file.nFileSizeLow,
        {ticks / TICKS_PER_SECOND - SECONDS_BEFORE_1970, (long)(ticks % TICKS_PER_SECOND * 100)}};
    return true;
}

bool descriptor_status(int fd, struct file_status *status)
{
    return handle_status(handle_of_descriptor(fd), status);
}

bool file_status(const char *path, struct file_status *status)
{
    *status = (struct file_status){FILE_OTHER};
    if (is_device(path))
        return true;
    HANDLE handle = open_to_ask(path);
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    bool is_known = handle_status(handle, status);
    CloseHandle(handle);
    return is_known;
}

static DWORD attributes_of(const char *path)
{
    wchar_t *wide = wide_path(path);
    DWORD attributes = GetFileAttributesW(wide);
    if (attributes == INVALID_FILE_ATTRIBUTES)
        windows_fail();
    free(wide);
    return attributes;
}

bool path_is_taken(const char *path)
{
    return attributes_of(path) != INVALID_FILE_ATTRIBUTES;
}

bool file_is_writable(const char *path)
{
    DWORD attributes = attributes_of(path);
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return false;
    errno = EACCES;
    return !(attributes & FILE_ATTRIBUTE_READONLY);
}

int file_open_to_read(const char *path)
{
    if (is_device(path)) {
        errno = ESPIPE;
        return -1;
    }
    return handle_to_descriptor(
        handle_open(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS));
}

/* Wine gives 0 for the volume of a file that has been renamed since it was opened. */
static bool may_be_same_volume(uint64_t a, uint64_t b)
{
    return a == b || a == 0 || b == 0;
}

/* The long ids are unique on ReFS too, but FAT and some servers have only the short ones. */
static bool are_same_file(HANDLE a, HANDLE b)
{
    FILE_ID_INFO ids[2];
    if (GetFileInformationByHandleEx(a, FileIdInfo, &ids[0], sizeof ids[0]) &&
        GetFileInformationByHandleEx(b, FileIdInfo, &ids[1], sizeof ids[1]))
        return may_be_same_volume(ids[0].VolumeSerialNumber, ids[1].VolumeSerialNumber) &&
               memcmp(&ids[0].FileId, &ids[1].FileId, sizeof ids[0].FileId) == 0;
    BY_HANDLE_FILE_INFORMATION files[2];
    return GetFileInformationByHandle(a, &files[0]) && GetFileInformationByHandle(b, &files[1]) &&
           may_be_same_volume(files[0].dwVolumeSerialNumber, files[1].dwVolumeSerialNumber) &&
           files[0].nFileIndexHigh == files[1].nFileIndexHigh &&
           files[0].nFileIndexLow == files[1].nFileIndexLow;
}

static bool file_has_handle(const char *path, HANDLE handle)
{
    HANDLE named = open_to_ask(path);
    if (named == INVALID_HANDLE_VALUE)
        return false;
    bool is_same = are_same_file(handle, named);
    CloseHandle(named);
    return is_same;
}

/* Nobody else can read or write a byte that is locked, so this one is far past any file's end. */
int file_open_locked(const char *path)
{
    HANDLE handle =
        handle_open(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, FILE_FLAG_OPEN_REPARSE_POINT);
    if (handle == INVALID_HANDLE_VALUE)
        return -1;
    BY_HANDLE_FILE_INFORMATION file;
    OVERLAPPED far_byte = {.OffsetHigh = 1 << 30};
    if (!GetFileInformationByHandle(handle, &file))
        windows_fail();
    else if ((file.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
             !file_has_handle(path, handle))
        errno = ELOOP;
    else if (LockFileEx(handle, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                        &far_byte))
        return handle_to_descriptor(handle);
    else
        errno = GetLastError() == ERROR_LOCK_VIOLATION ? EBUSY : os_errno_of((int)GetLastError());
    CloseHandle(handle);
    return -1;
}

bool file_lacks_locks(const char *path)
{
    (void)path;
    return false;
}

int folder_open(const char *path)
{
    return handle_to_descriptor(open_to_ask(path));
}

bool file_has_path(int fd, const char *path)
{
    return fd >= 0 && file_has_handle(path, handle_of_descriptor(fd));
}

static char *path_of_handle(HANDLE handle)
{
    DWORD count = GetFinalPathNameByHandleW(handle, NULL, 0, VOLUME_NAME_DOS);
    wchar_t *wide = heap_array(count + 1, sizeof *wide);
    DWORD length = count ? GetFinalPathNameByHandleW(handle, wide, count + 1, VOLUME_NAME_DOS) : 0;
    char *path = length > 0 && length <= count ? path_from_wide(wide) : NULL;
    if (!path)
        windows_fail();
    free(wide);
    return path;
}

char *path_of_descriptor(int fd)
{
    HANDLE handle = handle_of_descriptor(fd);
    FILE_STANDARD_INFO file;
    bool has_path = fd >= 0 &&
                    GetFileInformationByHandleEx(handle, FileStandardInfo, &file, sizeof file) &&
                    !file.DeletePending;
    return has_path ? path_of_handle(handle) : NULL;
}

/* The drivers of some RAM disks and shared folders cannot tell a final path. */
char *path_real(const char *path)
{
    errno = EINVAL;
    HANDLE handle = is_device(path) ? INVALID_HANDLE_VALUE : open_to_ask(path);
    if (handle == INVALID_HANDLE_VALUE)
        return NULL;
    char *real = FIRST_OF(path_of_handle(handle), path_absolute(path));
    CloseHandle(handle);
    return real;
}
