// A package's DLL, for test_names.c, which looks for the comments at the ends of lines.

#include "first.h"

extern "C" {
int R_registerRoutines(void *dll, const void *c, const void *call, const void *fortran,
                       const void *external);
int R_useDynamicSymbols(void *dll, int value);
}

#define EXPORTED extern "C" __declspec(dllexport)
#define SEPARATE __attribute__((noipa))

volatile int counter = VERSION;

namespace shapes
{

template <typename T> __attribute__((always_inline)) inline void touch(T *place)
{
    *place = 7; // inlined
}

SEPARATE int area(int side)
{
    touch(&counter); // call
    return side * side;
}

} // namespace shapes

EXPORTED SEPARATE int before(int side)
{
    return shapes::area(side) + 1;
}

SEPARATE static int nameless(int side)
{
    return before(side) + 2;
}

SEPARATE static int by_call(int side)
{
    return nameless(side) + 3;
}

SEPARATE static int by_external(int side)
{
    return nameless(side) + 4;
}

struct routine {
    const char *name;
    int (*function)(int);
    int argument_count;
};

static const routine calls[] = {{"C_call", by_call, 1}, {}};
static const routine externals[] = {{"C_external", by_external, 1}, {}};

EXPORTED void R_init_package(void *dll)
{
    R_registerRoutines(dll, nullptr, calls, nullptr, externals);
    R_useDynamicSymbols(dll, 0);
}
