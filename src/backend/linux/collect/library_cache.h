/* Copies of R's library and of each one that R loads, made while the process waits, since the file
 * may be gone by its first sample. Processes that load the same file share one copy. */
#pragma once

#include "arch/arch.h"
#include "base/table.h"
#include "debuginfo/debuginfo.h"
#include "events/event_queue.h"
#include "rstack/r_layout.h"

/* A zeroed cache is ready. */
struct library_cache {
    bool plans_memory_hook;
    struct table r_keys;
    VECTOR(struct known_r) rs;
    struct table library_keys;
    VECTOR(struct entry_library) libraries;
};

struct known_r {
    char *version; /* may be NULL */
    struct r_internals internals;
    struct patch vector_allocator;
    char *problem; /* why this R cannot be walked, or NULL */
};

/* The R whose code is `object`, which may be NULL. The caller frees the strings. */
struct known_r probe_r(struct object *object, const char *library, const char *home);

/* With the addresses of a process that has R's code at `bias`. */
struct r_internals place_internals(struct r_internals internals, uintptr_t bias);

/* The R whose code is in `library`, with its variables at `bias`. The cache owns the strings. */
struct known_r library_cache_find_r(struct library_cache *cache, const char *library,
                                    const char *home, uintptr_t bias);

/* Secures the library that is open as `fd`. Fails if it is not one. */
bool library_cache_add(struct library_cache *cache, int fd, const char *path, const char *r_home,
                       struct entry_library *library);

void library_cache_deinit(struct library_cache *cache);

/* Numbers an open file by a key that changes when the file does. */
uint32_t intern_file(struct table *keys, int fd, const char *path, bool *is_new);
