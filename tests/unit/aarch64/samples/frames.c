/* Frames of every shape, for the tracer to step through. It calls nothing outside itself. */
#include <sys/syscall.h>

#define APART __attribute__((noipa))

typedef long (*function)(long);

/* As OpenBLAS's kernels do, it saves registers but no frame record, and has no unwind entry. */
long kernel(long rounds);
/* Likewise, but nothing shows where its jump leads. */
long switching_kernel(long choice);
/* The same, with a frame record and a call. */
long switching_caller(function callee);

__asm__(".text\n.globl kernel, switching_kernel, switching_caller\n"
        ".type kernel, %function\nkernel:\n"
        "hint 34; sub sp, sp, 176; stp d8, d9, [sp]; stp x19, x20, [sp, 96]\n"
        "1: fmla v30.2d, v29.2d, v0.2d; subs x0, x0, 1; b.le 2f; b 1b\n"
        "2: ldp d8, d9, [sp]; ldp x19, x20, [sp, 96]; add sp, sp, 176; ret\n"
        ".type switching_kernel, %function\nswitching_kernel:\n"
        "hint 34; sub sp, sp, 48; adr x1, 1f; br x1\n"
        "1: hint 36; add sp, sp, 48; ret\n"
        ".type switching_caller, %function\nswitching_caller:\n"
        "hint 34; stp x29, x30, [sp, -64]!; mov x29, sp; blr x0; adr x1, 1f; br x1\n"
        "1: hint 36; ldp x29, x30, [sp], 64; ret\n");

APART static long leaf(long number)
{
    volatile long local[6] = {number};
    return local[0] + 1;
}

/* It stands for a thread that is blocked in a leaf. */
APART long system_call(void)
{
    register long number __asm__("x8") = SYS_getpid;
    register long result __asm__("x0");
    __asm__ volatile("svc 0" : "=r"(result) : "r"(number));
    return result;
}

APART long waits(void)
{
    return system_call() > 0;
}

/* As OpenMP's barriers do, it waits at two places, and is reached by a tail call. */
APART static long waits_twice(long number)
{
    return system_call() > number && system_call() > 0;
}

APART static long passes_on(long number)
{
    return waits_twice(number * 2);
}

APART static long large_frame(long number)
{
    volatile char local[5000];
    local[number] = 1;
    return leaf(number) + local[number];
}

APART static long sized_at_run_time(long size)
{
    volatile char local[size];
    local[1] = 1;
    return large_frame(size) + local[1];
}

APART static long tail_call(long number)
{
    return kernel(number + 1);
}

APART static long recurse(long depth, function last)
{
    volatile long result = depth == 0 ? last(2) : recurse(depth - 1, last);
    return result;
}

long run(void)
{
    long sum = recurse(9, sized_at_run_time) + recurse(1, tail_call) + recurse(0, kernel);
    sum += waits() + switching_kernel(0) + switching_caller(leaf);
    return sum + waits() + passes_on(0);
}
