/* Getting at the file of a library that a process has loaded. */
#pragma once

#include <sys/types.h>

#include "object/object.h"

struct loaded_library {
    const char *path; /* empty for the executable */
    uint64_t fingerprint;
    uintptr_t bias; /* 0 if unknown */
};

/* The file, as this process or that one sees it, if it is still the one that was loaded. Failing
 * that, what can be salvaged from the process's memory; or NULL. `executable` is its path. */
struct object *loaded_open(pid_t pid, const char *executable, struct loaded_library library);
