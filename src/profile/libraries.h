/* The libraries that are known by name. */
#pragma once

enum library_class {
    LIBRARY_OTHER,
    LIBRARY_SYSTEM, /* the C and C++ runtimes, the dynamic linker and the vDSO */
    LIBRARY_BLAS,   /* and LAPACK */
    LIBRARY_POOL,   /* the runtimes of OpenMP and TBB */
    LIBRARY_AGENT,  /* mixprof's own */
};

enum library_class library_class_of(const char *path);
