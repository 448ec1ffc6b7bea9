/* Finding files: in a folder, by a wildcard, on PATH, and beside this program. */
#include <errno.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/heap.h"
#include "os/os.h"
#include "os/windows/errors.h"
#include "os/windows/wide.h"

enum { LONGEST_PATH = 32768 };

/* C:a.R is in the working folder of drive C, which only the system knows. */
const char *path_from_user(const char *path)
{
    if (path[0] && path[1] == ':' && path[2] != '/' && path[2] != '\\')
        return FIRST_OF(path_absolute(path), path);
    if (!strchr(path, '\\'))
        return path;
    wchar_t *wide = wide_from_utf8(path);
    char *own = path_from_wide(wide);
    free(wide);
    return own;
}

char *path_for_system(const char *path)
{
    wchar_t *wide = wide_path(path);
    char *narrow = wide_to_utf8(wide);
    free(wide);
    return narrow;
}

char *path_in_root(const char *root, const char *path)
{
    return heap_format("%s%s", FIRST_OF(root, ""), path);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Adds the paths that match, if they are folders or if they are not. */
static void find(const char *pattern, bool wants_folders, struct arena *arena, string_vector *paths)
{
    size_t first = paths->count;
    wchar_t *wide = wide_path(pattern);
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(wide, &found);
    free(wide);
    if (search == INVALID_HANDLE_VALUE)
        return;
    do {
        bool is_folder = found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
        char *name = wide_to_utf8(found.cFileName);
        if (name[0] != '.' && is_folder == wants_folders)
            vector_push(paths, arena_format(arena, "%.*s%s", (int)(path_base(pattern) - pattern),
                                            pattern, name));
        free(name);
    } while (FindNextFileW(search, &found));
    FindClose(search);
    if (paths->count > first)
        sort_items(paths->items + first, paths->count - first, sizeof *paths->items, compare_paths);
}

void folder_list_folders(const char *folder, struct arena *arena, string_vector *paths)
{
    find(arena_format(arena, "%s/*", folder), true, arena, paths);
}

void path_expand(const char *path, struct arena *arena, string_vector *paths)
{
    size_t count = paths->count;
    if (strpbrk(path_base(path), "*?"))
        find(path, false, arena, paths);
    if (paths->count == count)
        vector_push(paths, path);
}

/* `start` with .exe, or as it is if it has an extension; or NULL if neither is a file. */
static char *find_executable(const char *start)
{
    const char *endings[] = {".exe", strchr(path_base(start), '.') ? "" : NULL};
    for (size_t i = 0; i < COUNT_OF(endings) && endings[i]; i++) {
        char *path = heap_format("%s%s", start, endings[i]);
        /* The Store's aliases of programs cannot be opened, so only their names are looked at. */
        if (path_is_taken(path) && !path_is_folder(path))
            return path;
        free(path);
    }
    return NULL;
}

/* Unlike cmd.exe, it does not look in the working folder, which may hold anyone's files. */
char *path_find_program(const char *program)
{
    if (strpbrk(program, "/\\:"))
        return find_executable(path_from_user(program));
    char *folders = variable_read(L"PATH");
    char *found = NULL;
    struct text start = {0};
    for (const char *at = folders; at && *at && !found; at += *at == ';') {
        text_truncate(&start, 0);
        for (bool is_quoted = false; *at && (is_quoted || *at != ';'); at++)
            if (*at == '"')
                is_quoted = !is_quoted;
            else
                text_append_bytes(&start, *at == '\\' ? "/" : at, 1);
        if (start.count == 0)
            continue;
        text_format(&start, "%s%s", string_ends_with(start.items, "/") ? "" : "/", program);
        found = find_executable(start.items);
    }
    text_deinit(&start);
    free(folders);
    errno = found ? errno : ENOENT;
    return found;
}

char *path_of_support(void)
{
    wchar_t *wide = heap_array(LONGEST_PATH, sizeof *wide);
    bool is_known = GetModuleFileNameW(NULL, wide, LONGEST_PATH) > 0 || windows_fail();
    char *started = path_from_wide(wide);
    char *executable = is_known ? path_real(started) : NULL;
    char *prefix = executable ? path_parent(executable, 2) : NULL;
    char *folder = prefix ? heap_format("%s/lib/mixprof", prefix) : NULL;
    free(prefix);
    free(executable);
    free(started);
    free(wide);
    return folder;
}

char *folder_current(void)
{
    return path_absolute(".");
}
