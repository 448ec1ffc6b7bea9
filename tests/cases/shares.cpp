#include "burn.h"

namespace known
{
template <typename Number> __attribute__((noinline)) void in_cpp(Number seconds)
{
    BURN(seconds);
}
} // namespace known

extern "C" SEXP call_cpp(SEXP seconds)
{
    known::in_cpp(Rf_asReal(seconds));
    return R_NilValue;
}

extern "C" SEXP cpu_seconds()
{
    return Rf_ScalarReal(thread_seconds());
}

extern "C" double thread_seconds_()
{
    return thread_seconds();
}
