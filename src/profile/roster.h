/* The functions that reports speak of, and what each raw function is to the folding rules.
 *
 * A function here is its kind, its package or library, and its name, so overloads, template
 * instances, inlined copies and rebuilds of a library are one. */
#pragma once

#include "base/table.h"
#include "profile/profile.h"

/* These are the first functions of every roster. */
enum runtime_function {
    RUNTIME_GC = 1,
    RUNTIME_JIT,
    RUNTIME_STARTUP,
    RUNTIME_TOP_LEVEL,
    RUNTIME_TRUNCATED,
    RUNTIME_UNSAMPLED,
    RUNTIME_WAITING,
    RUNTIME_PREEMPTED,
    RUNTIME_WORKER,
    RUNTIME_SPINNING,
    RUNTIME_HIDDEN, /* all that is left of a stack after --hide */
    RUNTIME_END,
};

struct named_function {
    enum function_kind kind;
    const char *name;
    const char *full_name;
    const char *label; /* the name, with the package if it is an R function in a namespace */
    const char *package;
    const char *library; /* without its folder */
    uint32_t source;
    uint32_t line;
    enum language language;
    bool has_real_name;
    uint32_t traits; /* those of all its raw functions */
};

enum trait {
    TRAIT_PLUMBING =
        1 << 0,            /* in R's own libraries or the system's: shown only as an entry point */
    TRAIT_HIDDEN = 1 << 1, /* never shown */
    TRAIT_EVALUATOR = 1 << 2, /* in R's own libraries */
    TRAIT_BLAS = 1 << 3,
    TRAIT_COLLECTOR = 1 << 4,
    TRAIT_JIT = 1 << 5,
    TRAIT_STARTUP = 1 << 6,
    TRAIT_ALLOCATES = 1 << 7,
    TRAIT_LOADS = 1 << 8,         /* loads or builds a package or a library */
    TRAIT_RUNS_SCRIPT = 1 << 9,   /* runs the user's code, even if it is called while loading */
    TRAIT_CALLS_NATIVE = 1 << 10, /* .Call and its kin */
    TRAIT_SUPPORT = 1 << 11,      /* base R, or a C++ library that packages compile in */
    TRAIT_GLUE = 1 << 12,         /* a generated wrapper between .Call and a C++ function */
    TRAIT_POOL = 1 << 13,         /* the runtime of OpenMP or TBB */
    TRAIT_SPINS = 1 << 14,        /* its own time is a pool's busy waiting */
    TRAIT_SCHEDULES = 1 << 15,    /* a pool's function that does not wait */
    TRAIT_WRITES = 1 << 16,
    TRAIT_AGENT = 1 << 17,
};

struct roster {
    VECTOR(struct named_function) functions; /* from 1 */
    uint32_t *numbers;                       /* for each raw function */
    uint32_t *traits;                        /* for each raw function */
    const char *r_library;                   /* NULL if no R was sampled */
    struct table keys;
    struct arena arena;
};

/* With `uses_full_names`, C++ functions are told apart, and named, by their whole signatures. */
void roster_init(struct roster *roster, const struct profile *profile, bool uses_full_names);
void roster_deinit(struct roster *roster);
