#include "profile/libraries.h"

#include "base/macros.h"

static const struct {
    enum library_class class;
    const char *names;
} known_libraries[] = {
    {LIBRARY_SYSTEM, "libc.so* libc-2* libm.so* libm-2* libmvec.so* ld-linux* ld-2* libpthread* "
                     "libdl.so* libdl-2* librt.so* librt-2* libstdc++.so* libc++.so* "
                     "libc++abi.so* libgcc_s.so* linux-vdso.so*"},
    {LIBRARY_BLAS, "libblas* libcblas* liblapack* libRblas* libRlapack* libopenblas* libmkl_* "
                   "libblis* libflexiblas* libatlas* libsatlas* libtatlas* libflame*"},
    {LIBRARY_POOL, "libgomp* libomp.so* libomp-* libiomp5* libtbb.so*"},
    {LIBRARY_AGENT, "libmixprof-*"},
};

enum library_class library_class_of(const char *path)
{
    for (size_t i = 0; path && i < COUNT_OF(known_libraries); i++)
        if (string_in_words(path_base(path), known_libraries[i].names))
            return known_libraries[i].class;
    return LIBRARY_OTHER;
}
