// Threads that start and end all the time, and throw exceptions meanwhile.
#include <atomic>
#include <stdexcept>
#include <thread>

#define R_NO_REMAP
#include <Rinternals.h>

static std::atomic<int> caught;

static void throw_and_catch()
{
    for (int i = 0; i < 200; i++) {
        try {
            throw std::runtime_error("planned");
        } catch (const std::exception &) {
            caught++;
        }
    }
}

extern "C" SEXP throw_in_threads()
{
    for (int round = 0; round < 300; round++) {
        std::thread other(throw_and_catch);
        throw_and_catch();
        other.join();
    }
    return Rf_ScalarInteger(caught);
}
