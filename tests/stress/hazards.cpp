// What native code does that a profiler could disturb.
#define R_NO_REMAP
#include "burn.h"

#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <dlfcn.h>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

__attribute__((noinline)) static size_t throw_from(int depth)
{
    std::string guarded(20 + depth, 'x');
    if (depth == 0)
        throw std::runtime_error(guarded);
    return throw_from(depth - 1) + guarded.size();
}

extern "C" SEXP throw_many(SEXP count)
{
    double caught = 0;
    for (int i = 0; i < Rf_asInteger(count); i++) {
        try {
            throw_from(i % 20);
        } catch (const std::runtime_error &error) {
            caught += std::string(error.what()).size();
        }
    }
    return Rf_ScalarReal(caught);
}

__attribute__((noinline)) static int bottomless(int depth)
{
    volatile char frame[1000];
    for (size_t i = 0; i < sizeof frame; i++)
        frame[i] = 1;
    return depth < 0 ? 0 : bottomless(depth + 1) + frame[0];
}

extern "C" SEXP overflow_stack()
{
    return Rf_ScalarInteger(bottomless(0));
}

static void *no_work(void *)
{
    return nullptr;
}

static void *brief_work(void *argument)
{
    long number = (long)argument;
    errno = 1234;
    BURN(number % 7 * 0.001);
    if (number % 3 == 0)
        pthread_exit((void *)(number + errno));
    return (void *)(number + errno);
}

// Every other thread has about the smallest stack that is allowed.
extern "C" SEXP short_threads(SEXP count)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_t probe;
    size_t size = PTHREAD_STACK_MIN + 8192;
    // Libraries' thread-local data comes out of the stack.
    while (pthread_attr_setstacksize(&small, size) ||
           pthread_create(&probe, &small, no_work, nullptr))
        size += 4096;
    pthread_join(probe, nullptr);
    pthread_attr_setstacksize(&small, size + 12288);
    double sum = 0;
    for (long first = 0; first < Rf_asInteger(count); first += 4) {
        pthread_t threads[4];
        for (long i = 0; i < 4; i++)
            if (pthread_create(&threads[i], i % 2 ? &small : nullptr, brief_work,
                               (void *)(first + i)))
                Rf_error("no thread");
        for (pthread_t thread : threads) {
            void *result;
            pthread_join(thread, &result);
            sum += (long)result;
        }
    }
    return Rf_ScalarReal(sum);
}

extern "C" SEXP threads_seen_by_preload()
{
    return Rf_ScalarInteger(*(int *)dlsym(RTLD_DEFAULT, "threads_seen"));
}

static volatile sig_atomic_t handled;
static sigjmp_buf after_fault;

static void count_signal(int signal)
{
    handled = handled + 1;
    if (signal == SIGSEGV)
        siglongjmp(after_fault, 1);
}

// Returns the signals that were handled, and those that had the default action before.
extern "C" SEXP own_handlers()
{
    int defaults = 0;
    char *forbidden = (char *)mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int number : {SIGURG, SIGPROF, SIGALRM, SIGVTALRM, SIGIO, SIGABRT, SIGSEGV}) {
        defaults += signal(number, count_signal) == SIG_DFL;
        for (int i = 0; i < 20; i++) {
            BURN(0.002);
            if (number != SIGSEGV)
                raise(number);
            else if (sigsetjmp(after_fault, 1) == 0)
                *(volatile char *)forbidden = 1;
        }
    }
    signal(SIGURG, SIG_IGN);
    return Rf_ScalarInteger(handled * 100 + defaults);
}

static pthread_t main_thread;
static volatile sig_atomic_t strays;
static volatile bool is_over;

static void note_thread(int)
{
    strays = strays + !pthread_equal(pthread_self(), main_thread);
    handled = handled + 1;
}

static void *send_interrupts(void *)
{
    for (int i = 0; i < 2000; i++) {
        int before = handled;
        kill(getpid(), SIGINT);
        while (handled == before)
            usleep(100);
    }
    is_over = true;
    return nullptr;
}

// Returns how many signals to the process missed its busy main thread, where R needs them.
extern "C" SEXP process_signals()
{
    main_thread = pthread_self();
    sighandler_t before = signal(SIGINT, note_thread);
    pthread_t sender;
    pthread_create(&sender, nullptr, send_interrupts, nullptr);
    while (!is_over)
        continue;
    pthread_join(sender, nullptr);
    signal(SIGINT, before);
    return Rf_ScalarInteger(strays * 10000 + handled);
}

extern "C" SEXP block_signals()
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    BURN(0.2);
    SEXP result = short_threads(Rf_ScalarInteger(8));
    sigprocmask(SIG_SETMASK, &before, nullptr);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    return result;
}

// Returns how many were open. R's own for the script is kept, to read on.
extern "C" SEXP close_descriptors()
{
    int count = 0;
    for (int fd = 4; fd < 4096; fd++)
        count += close(fd) == 0;
    return Rf_ScalarInteger(count);
}

// Returns how many descriptors the program can have, which mixprof must not lower.
extern "C" SEXP with_no_descriptor_left()
{
    std::vector<int> taken;
    for (int fd; taken.size() < 2000 && (fd = dup(0)) >= 0;)
        taken.push_back(fd);
    short_threads(Rf_ScalarInteger(8));
    for (int fd : taken)
        close(fd);
    return Rf_ScalarInteger((int)taken.size());
}
