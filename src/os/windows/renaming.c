/* Renaming and deleting files, which others may have open.
 *
 * Windows allows either only if all who have the file open said FILE_SHARE_DELETE, and even then
 * MoveFileExW does not replace an open file. So such a file is first moved out of the way. */
#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>

#include "base/heap.h"
#include "os/os.h"
#include "os/windows/errors.h"
#include "os/windows/handles.h"
#include "os/windows/temporary.h"
#include "os/windows/wide.h"

static bool move(const char *from, const char *to, DWORD flags)
{
    wchar_t *wide_from = wide_path(from);
    wchar_t *wide_to = wide_path(to);
    bool is_moved = MoveFileExW(wide_from, wide_to, flags) || windows_fail();
    free(wide_to);
    free(wide_from);
    return is_moved;
}

static bool replace_in_two_steps(const char *from, const char *to)
{
    char *aside = temporary_name_beside(to);
    bool is_aside = aside && move(to, aside, 0);
    bool is_replaced = is_aside && move(from, to, 0);
    int cause = errno;
    if (is_replaced)
        file_remove(aside);
    else if (is_aside && !move(aside, to, 0))
        cause = errno;
    free(aside);
    errno = cause;
    return is_replaced;
}

static bool try_rename(const char *from, const char *to)
{
    if (move(from, to, MOVEFILE_REPLACE_EXISTING))
        return true;
    int cause = errno;
    if (cause == EACCES && !path_is_folder(to) && file_is_writable(to))
        return replace_in_two_steps(from, to);
    errno = cause;
    return false;
}

/* A file that is being deleted, or a new one that is being scanned, may also give EACCES. */
bool file_rename(const char *from, const char *to)
{
    for (int tries = 0; !try_rename(from, to);)
        if ((errno != ETXTBSY && errno != EACCES) || !handle_wait_for_others(&tries))
            return false;
    return true;
}

bool file_remove(const char *path)
{
    wchar_t *wide = wide_path(path);
    bool is_removed;
    for (int tries = 0; !(is_removed = DeleteFileW(wide) || windows_fail());)
        if (errno != ETXTBSY || !handle_wait_for_others(&tries))
            break;
    free(wide);
    return is_removed;
}

bool folder_remove(const char *path)
{
    wchar_t *wide = wide_path(path);
    bool is_removed = RemoveDirectoryW(wide) || windows_fail();
    free(wide);
    return is_removed;
}

static HANDLE WINAPI create_shared(const wchar_t *path, DWORD access, DWORD sharing,
                                   SECURITY_ATTRIBUTES *security, DWORD disposition, DWORD flags,
                                   HANDLE model)
{
    return CreateFileW(path, access, sharing | FILE_SHARE_DELETE, security, disposition, flags,
                       model);
}

/* SQLite does not say FILE_SHARE_DELETE, so a mixprof that reads a profile would stop the one that
 * records from replacing it. If SQLite refuses this change, the recorder waits for the reader. */
__attribute__((constructor)) static void have_sqlite_share_files(void)
{
    sqlite3_vfs *files = sqlite3_vfs_find(NULL);
    if (files && files->iVersion >= 3 && files->xSetSystemCall)
        files->xSetSystemCall(files, "CreateFileW", (sqlite3_syscall_ptr)create_shared);
}
