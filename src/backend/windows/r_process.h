/* Finding R in a process. One thread makes all of the calls. */
#pragma once

#include <windows.h>

#include "rstack/walker.h"
#include "sampler/known_r.h"

struct loaded_r {
    const char *library; /* these two, and the strings of `known`, last as long as this process */
    const char *home;
    struct known_r known;
    uintptr_t exports[R_EXPORT_COUNT];
};

/* Fails unless the process has begun to run R. Rscript.exe and Rcmd.exe may load R.dll, but only
 * start another process that does. */
bool r_process_find(HANDLE process, struct loaded_r *r);

/* R's folder, by the registry, in which its installer notes the version that came last; or NULL.
 * The caller frees it. */
char *r_home_from_registry(void);
