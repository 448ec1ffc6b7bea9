// Each function allocates 1,000 blocks of 1,000 bytes in one way, or does what its comment says.
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <malloc.h>
#include <new>
#include <sys/mman.h>
#include <thread>

#include <Rinternals.h>

static void *volatile block;

#define WAY(name, allocation, release)                                                             \
    extern "C" __attribute__((noinline)) void name()                                               \
    {                                                                                              \
        for (int i = 0; i < 1000; i++) {                                                           \
            block = allocation;                                                                    \
            release;                                                                               \
        }                                                                                          \
    }

static void *aligned()
{
    void *result = nullptr;
    return posix_memalign(&result, 64, 1000) == 0 ? result : nullptr;
}

static const char *long_text()
{
    static char text[1000];
    return static_cast<char *>(memset(text, 'x', 999));
}

WAY(by_malloc, malloc(1000), free(block))
WAY(by_calloc, calloc(10, 100), free(block))
WAY(by_realloc, realloc((block = nullptr, block), 1000), free(block))
WAY(by_reallocarray, reallocarray(nullptr, 10, 100), free(block))
WAY(by_posix_memalign, aligned(), free(block))
WAY(by_aligned_alloc, aligned_alloc(8, 1000), free(block))
WAY(by_memalign, memalign(64, 1000), free(block))
WAY(by_valloc, valloc(1000), free(block))
WAY(by_strdup, strdup(long_text()), free(block))
WAY(by_new, operator new(1000), operator delete(block))
WAY(by_new_array, new char[1000], delete[] static_cast<char *>(block))
WAY(by_new_nothrow, operator new(1000, std::nothrow), operator delete(block))
WAY(in_thread, malloc(1000), free(block))
WAY(in_fork, malloc(1000), (void)0) // leaks them

// Maps 40 MiB, and gives back the middle half.
extern "C" __attribute__((noinline)) void by_mmap()
{
    const size_t quarter = 10485760; // whole pages, of any size
    block = mmap(nullptr, 4 * quarter, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(static_cast<char *>(block) + quarter, 2 * quarter);
}

// Holds 300 MB for a moment. A realloc that fails leaves its block alive, and it leaks 2 MB so.
extern "C" __attribute__((noinline)) void spike()
{
    block = malloc(300000001);
    free(block);
    block = malloc(2000000);
    volatile size_t too_much = SIZE_MAX / 4;
    block = realloc(block, too_much);
}

extern "C" SEXP every_way()
{
    for (auto way :
         {by_malloc, by_calloc, by_realloc, by_reallocarray, by_posix_memalign, by_aligned_alloc,
          by_memalign, by_valloc, by_strdup, by_new, by_new_array, by_new_nothrow, by_mmap, spike})
        way();
    std::thread(in_thread).join();
    return R_NilValue;
}
