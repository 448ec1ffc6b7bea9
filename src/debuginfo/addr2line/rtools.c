#include "debuginfo/addr2line/rtools.h"

#include <wchar.h>

#include "os/os.h"
#include "os/windows/wide.h"

/* Any of them reads what the others' compilers write, so the newest is taken. */
enum { NEWEST_RTOOLS = 49, OLDEST_RTOOLS = 42, KEY_NAME_LIMIT = 256 };

static const wchar_t registry_key[] = L"Software\\R-core\\Rtools";

/* Frees `home`, which may be NULL. */
static char *find_in(char *home)
{
    char *path =
        home ? heap_format("%s/x86_64-w64-mingw32.static.posix/bin/addr2line.exe", home) : NULL;
    char *found = path ? path_real(path) : NULL;
    free(path);
    free(home);
    return found;
}

static char *find_by_variables(void)
{
    char *found = NULL;
    for (int version = NEWEST_RTOOLS; !found && version >= OLDEST_RTOOLS; version--) {
        char *name = heap_format("RTOOLS%d_HOME", version);
        wchar_t *wide = wide_from_utf8(name);
        found = find_in(variable_read(wide));
        free(wide);
        free(name);
    }
    return found;
}

/* The installer makes a key for each version. */
static char *find_in_registry(HKEY root)
{
    HKEY versions;
    if (RegOpenKeyExW(root, registry_key, 0, KEY_READ, &versions) != ERROR_SUCCESS)
        return NULL;
    char *found = NULL;
    wchar_t name[KEY_NAME_LIMIT];
    for (DWORD i = 0; RegEnumKeyW(versions, i, name, COUNT_OF(name)) == ERROR_SUCCESS; i++) {
        wchar_t home[MAX_PATH];
        DWORD size = sizeof home;
        char *later = RegGetValueW(versions, name, L"InstallPath", RRF_RT_REG_SZ, NULL, home,
                                   &size) == ERROR_SUCCESS
                          ? find_in(path_from_wide(home))
                          : NULL;
        if (later) {
            free(found);
            found = later;
        }
    }
    RegCloseKey(versions);
    return found;
}

static char *find_in_usual_places(void)
{
    char *found = NULL;
    for (int version = NEWEST_RTOOLS; !found && version >= OLDEST_RTOOLS; version--)
        found = find_in(heap_format("C:/rtools%d", version));
    return found;
}

char *rtools_find_addr2line(void)
{
    return FIRST_OF(path_find_program("addr2line"), find_by_variables(),
                    find_in_registry(HKEY_CURRENT_USER), find_in_registry(HKEY_LOCAL_MACHINE),
                    find_in_usual_places());
}
