#include "os/windows/temporary.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/heap.h"
#include "os/os.h"
#include "os/windows/errors.h"
#include "os/windows/wide.h"

/* It needs windows.h before it. */
#include <bcrypt.h>

char *temporary_name_beside(const char *path)
{
    uint64_t number;
    if (BCryptGenRandom(NULL, (UCHAR *)&number, sizeof number, BCRYPT_USE_SYSTEM_PREFERRED_RNG) !=
        0) {
        errno = EIO;
        return NULL;
    }
    return heap_format("%.*smixprof-%016" PRIx64 ".tmp", (int)(path_base(path) - path), path,
                       number);
}

char *temporary_name(void)
{
    wchar_t wide[MAX_PATH + 2];
    DWORD length = GetTempPathW(COUNT_OF(wide), wide);
    if (length == 0 || length >= COUNT_OF(wide)) {
        errno = ENOENT;
        return NULL;
    }
    char *folder = path_from_wide(wide); /* it ends with a slash */
    char *name = temporary_name_beside(folder);
    free(folder);
    return name;
}

/* The user's temporary folder is private as Windows makes it, and a folder in it inherits that. */
char *folder_make_temporary(void)
{
    char *folder = temporary_name();
    wchar_t *wide = folder ? wide_path(folder) : NULL;
    if (folder && !CreateDirectoryW(wide, NULL)) {
        windows_fail();
        free(folder);
        folder = NULL;
    }
    free(wide);
    return folder;
}
