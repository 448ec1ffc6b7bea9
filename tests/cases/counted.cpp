// Calls of many kinds, each made a known number of times.
#include <algorithm>
#include <csetjmp>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#define R_NO_REMAP
#include <Rinternals.h>

#define APART __attribute__((noinline))

static volatile long sink;

APART static long leaf(long i)
{
    sink = sink + i;
    return sink;
}

APART static long fibonacci(long n)
{
    long sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    sink = sum;
    return sum;
}

APART long jumped_to(long i)
{
    sink = sink ^ i;
    return sink;
}

APART long ends_in_a_jump(long i)
{
    sink = sink + 1;
    return jumped_to(i + 1);
}

APART static void throws(long i)
{
    if (i % 2)
        throw std::runtime_error("odd");
    sink = i;
}

APART static void leaps(std::jmp_buf back)
{
    sink = 1;
    std::longjmp(back, 1);
}

APART static long chooses(long i)
{
    switch (i % 6) {
    case 0: return leaf(i) * 3;
    case 1: return sink * 5;
    case 2: return sink / 7;
    case 3: return sink - 11;
    case 4: return sink << 2;
    default: return 13;
    }
}

static int compares(const void *a, const void *b)
{
    sink = sink + 1;
    return *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

struct Shape {
    virtual ~Shape() = default;
    virtual double area(double size) const = 0;
};

struct Square : Shape {
    APART double area(double size) const override
    {
        return size * size + static_cast<double>(sink);
    }
};

APART static void uses_the_library()
{
    std::map<std::string, int> words;
    std::vector<int> numbers;
    for (int i = 0; i < 300; i++) {
        words[std::to_string(i * 7919 % 101)]++;
        numbers.push_back(i * 7919 % 1009);
    }
    std::vector<int> copy = numbers;
    std::sort(numbers.begin(), numbers.end(), std::greater<int>());
    std::qsort(copy.data(), copy.size(), sizeof(int), compares);
    std::unique_ptr<Shape> shape(new Square);
    Shape *volatile unknown = shape.get();
    for (int i = 0; i < 70; i++)
        sink = static_cast<long>(unknown->area(i));
}

extern "C" SEXP everything()
{
    for (long i = 0; i < 600; i++)
        sink = chooses(i) + ends_in_a_jump(i);
    fibonacci(15);
    for (long i = 0; i < 50; i++) {
        try {
            throws(i);
        } catch (const std::exception &) {
            sink = 0;
        }
    }
    std::jmp_buf back;
    for (volatile int i = 0; i < 40; i = i + 1)
        if (setjmp(back) == 0)
            leaps(back);
    uses_the_library();
    return R_NilValue;
}

extern "C" SEXP in_threads(SEXP threads, SEXP calls)
{
    long count = Rf_asInteger(calls);
    std::vector<std::thread> pool;
    for (int i = 0; i < Rf_asInteger(threads); i++)
        pool.emplace_back([count] {
            for (long call = 0; call < count; call++)
                leaf(call);
        });
    for (std::thread &thread : pool)
        thread.join();
    return R_NilValue;
}

extern "C" SEXP in_a_loop(SEXP calls)
{
    for (long call = Rf_asInteger(calls); call > 0; call--)
        leaf(call);
    return R_NilValue;
}

// Neither has room for a jump. On AArch64, tiny is only a landing pad, and runs on into loops.
#ifdef __aarch64__
#define TINY "hint 34"
#define LOOPS "1: subs w0, w0, 1; b.gt 1b; ret"
#else
#define TINY "ret"
#define LOOPS "nop; 1: dec %edi; jg 1b; nop; ret"
#endif
asm(".text; .globl tiny, loops; .type tiny, @function; .type loops, @function\n"
    ".p2align 4; tiny: .cfi_startproc; " TINY "; .cfi_endproc; .size tiny, .-tiny\n"
    "loops: .cfi_startproc; " LOOPS "; .cfi_endproc; .size loops, .-loops");
extern "C" void tiny(int);
extern "C" void loops(int);

extern "C" SEXP unpatchable()
{
    tiny(1);
    loops(9);
    return R_NilValue;
}
