#include "os/windows/wide.h"

#include <stdlib.h>
#include <wchar.h>

#include "base/heap.h"

#define LONG_PREFIX "//?/"
#define LONG_NETWORK_PREFIX "//?/UNC/"

/* A folder's path must leave room for a short name. */
enum { SHORT_PATH_LIMIT = MAX_PATH - 12 };

wchar_t *wide_from_utf8(const char *string)
{
    int count = MultiByteToWideChar(CP_UTF8, 0, string, -1, NULL, 0);
    wchar_t *wide = heap_array((size_t)count, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, string, -1, wide, count);
    return wide;
}

char *wide_to_utf8(const wchar_t *string)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, string, -1, NULL, 0, NULL, NULL);
    char *narrow = heap_array((size_t)size, 1);
    WideCharToMultiByte(CP_UTF8, 0, string, -1, narrow, size, NULL, NULL);
    return narrow;
}

static wchar_t *with_backslashes(const char *path)
{
    wchar_t *wide = wide_from_utf8(path);
    for (wchar_t *at = wide; (at = wcschr(at, L'/'));)
        *at = L'\\';
    return wide;
}

char *path_absolute(const char *path)
{
    wchar_t *wide = with_backslashes(path);
    DWORD count = GetFullPathNameW(wide, 0, NULL, NULL);
    wchar_t *full = heap_array(count, sizeof *full);
    bool is_found = count > 0 && GetFullPathNameW(wide, count, full, NULL) < count && full[0];
    char *absolute = is_found ? path_from_wide(full) : NULL;
    free(full);
    free(wide);
    return absolute;
}

wchar_t *wide_path(const char *path)
{
    char *absolute = path_absolute(path);
    char *prefixed = NULL;
    if (absolute && strlen(absolute) >= SHORT_PATH_LIMIT)
        prefixed = absolute[0] == '/' ? heap_format(LONG_NETWORK_PREFIX "%s", absolute + 2)
                                      : heap_format(LONG_PREFIX "%s", absolute);
    wchar_t *wide = with_backslashes(FIRST_OF(prefixed, path));
    free(prefixed);
    free(absolute);
    return wide;
}

char *path_from_wide(const wchar_t *path)
{
    char *narrow = wide_to_utf8(path);
    for (char *at = narrow; (at = strchr(at, '\\'));)
        *at = '/';
    char *plain = NULL;
    if (string_starts_with(narrow, LONG_NETWORK_PREFIX))
        plain = heap_format("//%s", narrow + strlen(LONG_NETWORK_PREFIX));
    else if (string_starts_with(narrow, LONG_PREFIX) && strchr(narrow, ':'))
        plain = heap_string(narrow + strlen(LONG_PREFIX));
    else
        return narrow;
    free(narrow);
    return plain;
}

char *variable_read(const wchar_t *name)
{
    DWORD count = GetEnvironmentVariableW(name, NULL, 0);
    wchar_t *wide = heap_array(count, sizeof *wide);
    char *value = GetEnvironmentVariableW(name, wide, count) < count ? wide_to_utf8(wide) : NULL;
    free(wide);
    return value;
}
