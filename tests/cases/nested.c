/* Burns time under 16 frames, and returns how many of their return addresses were signed. The
 * signature has few bits, so now and then one looks like none. */
#include "burn.h"

#include <stdint.h>

static volatile int signatures;

__attribute__((noinline)) void innermost(void)
{
    BURN(0.2);
}

__attribute__((noinline)) void nested(int depth)
{
    if (depth > 1)
        nested(depth - 1);
    else
        innermost();
    /* A frame record is the caller's frame pointer and then the return address. */
    const uintptr_t *record = __builtin_frame_address(0);
    signatures += record[1] != (uintptr_t)__builtin_return_address(0);
}

SEXP nest(void)
{
    nested(16);
    return Rf_ScalarInteger(signatures);
}
