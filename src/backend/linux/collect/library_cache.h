/* Copies of R's library and of each one that R loads, made while the process waits, since the file
 * may be gone by its first sample. Processes that load the same file share one copy. */
#pragma once

#include "base/table.h"
#include "decode/symbolizer.h"
#include "sampler/known_r.h"

/* A zeroed cache is ready. */
struct library_cache {
    bool plans_memory_hook;
    struct table r_keys;
    VECTOR(struct known_r) rs;
    struct table library_keys;
    VECTOR(struct entry_library) libraries;
};

/* The R of a process that has loaded it as `library`. The cache owns the strings. */
struct known_r library_cache_find_r(struct library_cache *cache,
                                    const struct entry_process *process,
                                    struct loaded_library library);

/* Secures the library that is open as `fd`, and is at `path` in `root`. Fails if it is not one. */
bool library_cache_add(struct library_cache *cache, int fd, const char *root, const char *path,
                       const char *r_home, struct entry_library *library);

void library_cache_deinit(struct library_cache *cache);

/* Numbers an open file by a key that changes when the file does. */
uint32_t intern_file(struct table *keys, int fd, const char *path, bool *is_new);
