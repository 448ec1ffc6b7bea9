#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <sys/socket.h>
#include <unistd.h>

namespace search
{
__attribute__((noinline)) void converge(volatile long &step)
{
    while (step >= 0) // ENDLESS
        step = (step + 1) % 1000;
}

__attribute__((noinline)) long receive(int fd)
{
    char byte;
    return read(fd, &byte, 1) + 1; // BLOCKED
}
} // namespace search

static SEXP hidden(SEXP way)
{
    volatile long step = 0;
    int ends[2];
    Rprintf("ready\n");
    R_FlushConsole();
    if (Rf_asInteger(way) == 0)
        search::converge(step);
    else if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0)
        step = search::receive(ends[0]);
    return Rf_ScalarReal(step);
}

extern "C" void R_init_stuck(DllInfo *library)
{
    static const R_CallMethodDef routines[] = {{"get_stuck", (DL_FUNC)hidden, 1}, {}};
    R_registerRoutines(library, nullptr, routines, nullptr, nullptr);
}
