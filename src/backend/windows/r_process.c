#include "backend/windows/r_process.h"

#include "backend/windows/process.h"
#include "os/windows/wide.h"

enum { PATH_LIMIT = 32768 };

/* With the addresses of its file. */
static const struct loaded_r *read_library(char *path)
{
    static VECTOR(struct loaded_r) builds;
    vector_each (build, &builds)
        if (string_equals(build->library, path)) {
            free(path);
            return build;
        }
    char *home = path_parent(path, string_ends_with(path, "/bin/R.dll") ? 2 : 3);
    struct object *object = object_open_path(path);
    struct loaded_r build = {
        path, home, probe_r(object, &(struct entry_process){.r_library = path, .r_home = home})};
    for (int i = 0; object && i < R_EXPORT_COUNT; i++)
        build.exports[i] = object_export(object, r_export_names[i]);
    if (object)
        object_close(object);
    vector_push(&builds, build);
    return vector_last(&builds);
}

bool r_process_find(HANDLE process, struct loaded_r *r)
{
    uintptr_t base = process_is_64_bit(process) ? process_find_r_library(process) : 0;
    char *path = base ? process_library_path(process, base) : NULL;
    if (!path)
        return false;
    *r = *read_library(path_in_long_form(path));
    free(path);
    r->known.internals = place_internals(r->known.internals, base);
    for (int i = 0; i < R_EXPORT_COUNT; i++)
        r->exports[i] += r->exports[i] ? base : 0;
    /* An R.dll that cannot be read is sampled all the same, and the profile says what is missing.
     */
    uintptr_t context = 0;
    return !r->exports[R_EXPORT_CONTEXT] ||
           (process_read(process, r->exports[R_EXPORT_CONTEXT], &context, sizeof context) &&
            context);
}

char *r_home_from_registry(void)
{
    const HKEY roots[] = {HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE};
    static const wchar_t *const keys[] = {L"Software\\R-core\\R64", L"Software\\R-core\\R"};
    wchar_t path[PATH_LIMIT];
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        for (size_t j = 0; j < COUNT_OF(keys); j++)
            if (RegGetValueW(roots[i], keys[j], L"InstallPath", RRF_RT_REG_SZ, NULL, path,
                             &(DWORD){sizeof path}) == ERROR_SUCCESS &&
                GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES)
                return path_from_wide(path);
    return NULL;
}
