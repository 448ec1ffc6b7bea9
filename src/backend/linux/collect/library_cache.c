#include "backend/linux/collect/library_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "debuginfo/r_probe.h"
#include "os/os.h"
#include "profile/packages.h"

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

struct known_r probe_r(struct object *object, const char *library, const char *home)
{
    struct known_r r = {r_probe_version(home)};
    struct error *error = object ? r_probe_internals(object, r.version, &r.internals)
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

struct known_r library_cache_find_r(struct library_cache *cache, const char *library,
                                    const char *home, uintptr_t bias)
{
    int fd = open(library, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_new;
    struct known_r *known =
        vector_at(&cache->rs, intern_file(&cache->r_keys, fd, library, &is_new));
    struct object *object = is_new ? object_open(fd, OBJECT_MAP) : NULL;
    if (is_new)
        *known = probe_r(object, library, home);
    if (object && cache->plans_memory_hook)
        r_probe_vector_allocator(object, &known->vector_allocator);
    if (object)
        object_close(object);
    if (fd >= 0)
        close(fd);

    struct known_r r = *known;
    r.internals = place_internals(r.internals, bias);
    return r;
}

bool library_cache_add(struct library_cache *cache, int fd, const char *path, const char *r_home,
                       struct entry_library *library)
{
    bool is_new;
    uint32_t number = intern_file(&cache->library_keys, fd, path, &is_new);
    struct entry_library *known = vector_at(&cache->libraries, number);
    if (is_new) {
        /* Installing replaces a file, which leaves its mapping whole, and never rewrites it. */
        char *folder = installed_folder_of(path);
        bool is_installed = folder || path_is_inside(path, r_home);
        free(folder);
        struct object *object = object_open(fd, is_installed ? OBJECT_MAP : OBJECT_COPY);
        if (object)
            *known = (struct entry_library){binary_create(object, path),
                                            arena_string(&cache->library_keys.arena, path),
                                            object->module.fingerprint};
        if (object && !is_installed)
            binary_save_sources(known->binary);
    }
    *library = *known;
    return known->binary != NULL;
}

void library_cache_deinit(struct library_cache *cache)
{
    vector_each (r, &cache->rs) {
        free(r->version);
        free(r->problem);
    }
    vector_each (library, &cache->libraries)
        if (library->binary)
            binary_destroy(library->binary);
    vector_deinit(&cache->rs);
    vector_deinit(&cache->libraries);
    table_deinit(&cache->r_keys);
    table_deinit(&cache->library_keys);
}
