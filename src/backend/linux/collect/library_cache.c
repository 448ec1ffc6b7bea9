#include "backend/linux/collect/library_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "debuginfo/r_probe.h"

uint32_t intern_file(struct table *keys, int fd, const char *path, bool *is_new)
{
    struct stat status = {0};
    fstat(fd, &status);
    char *key = heap_format("%lx:%lx:%lx:%lx.%lx:%s", status.st_dev, status.st_ino, status.st_size,
                            status.st_mtim.tv_sec, status.st_mtim.tv_nsec, path);
    uint32_t number = table_intern_string(keys, key, is_new);
    free(key);
    return number;
}

struct known_r probe_r(struct image *image, const char *library, const char *home)
{
    struct known_r r = {r_probe_version(home)};
    struct error *error = image ? r_probe_internals(image, r.version, &r.internals)
                                : error_failure("cannot read %s", library);
    if (error)
        r.problem = heap_format("R functions are missing: %s.", error->message);
    error_destroy(error);
    return r;
}

struct r_internals place_internals(struct r_internals internals, uintptr_t bias)
{
    uintptr_t *variables[] = {&internals.bytecode, &internals.bytecode_pc, &internals.promises};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        *variables[i] += *variables[i] ? bias : 0;
    return internals;
}

struct known_r intake_r(struct intake *intake, const char *library, const char *home,
                        uintptr_t bias)
{
    int fd = open(library, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_new;
    struct known_r *known =
        vector_at(&intake->rs, intern_file(&intake->r_keys, fd, library, &is_new));
    struct image *image = is_new ? image_open(fd, IMAGE_MAP) : NULL;
    if (is_new)
        *known = probe_r(image, library, home);
    if (image && intake->plans_memory_hook)
        r_probe_vector_allocator(image, &known->vector_allocator);
    if (image)
        image_close(image);
    if (fd >= 0)
        close(fd);

    struct known_r r = *known;
    r.internals = place_internals(r.internals, bias);
    return r;
}

bool intake_library(struct intake *intake, int fd, const char *path, const char *r_home,
                    struct entry_library *library)
{
    bool is_new;
    uint32_t number = intern_file(&intake->library_keys, fd, path, &is_new);
    struct entry_library *known = vector_at(&intake->libraries, number);
    if (is_new) {
        /* Installing replaces a file, which leaves its mapping whole, and never rewrites it. */
        char *folder = installed_folder_of(path);
        bool is_installed = folder || path_is_inside(path, r_home);
        free(folder);
        struct image *image = image_open(fd, is_installed ? IMAGE_MAP : IMAGE_COPY);
        if (image)
            *known = (struct entry_library){binary_create(image, path),
                                            arena_string(&intake->library_keys.arena, path),
                                            image->module.fingerprint};
        if (image && !is_installed)
            binary_secure_sources(known->binary);
    }
    *library = *known;
    return known->binary != NULL;
}

void intake_deinit(struct intake *intake)
{
    vector_each (r, &intake->rs) {
        free(r->version);
        free(r->problem);
    }
    vector_each (library, &intake->libraries)
        if (library->binary)
            binary_destroy(library->binary);
    vector_deinit(&intake->rs);
    vector_deinit(&intake->libraries);
    table_deinit(&intake->r_keys);
    table_deinit(&intake->library_keys);
}

/* Libraries are in PACKAGE/libs, or a folder below for one architecture, or PACKAGE/lib. */
char *installed_folder_of(const char *path)
{
    for (int levels = 2; levels <= 3; levels++) {
        char *folder = path_parent(path, levels);
        char *marker = heap_format("%s/Meta/package.rds", folder);
        bool is_package = folder[0] && access(marker, F_OK) == 0;
        free(marker);
        if (is_package)
            return folder;
        free(folder);
    }
    return NULL;
}

bool path_is_inside(const char *path, const char *folder)
{
    return folder && folder[0] && string_starts_with(path, folder) && path[strlen(folder)] == '/';
}

/* pkgload loads a copy of a package's library from a temporary folder. */
char *package_of(const char *path)
{
    char *installed = installed_folder_of(path);
    char *package = installed ? heap_string(path_base(installed)) : NULL;
    free(installed);
    char *folder = path_parent(path, 1);
    if (!package && string_starts_with(path_base(folder), "pkgload") &&
        string_ends_with(path, ".so"))
        package =
            heap_format("%.*s", (int)(strlen(path_base(path)) - strlen(".so")), path_base(path));
    free(folder);
    return package;
}
