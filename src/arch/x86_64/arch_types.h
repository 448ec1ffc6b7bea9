/* The registers of x86-64. Include arch/arch.h. */
#pragma once

#include <stdint.h>

#define ARCH_NAME "x86_64"

/* DWARF's numbering, from the System V psABI. */
enum machine_register {
    REGISTER_RBX = 3,
    /* OpenBLAS's kernels keep their entry stack pointer here, above a scratch area. */
    REGISTER_SCRATCH_TOP = REGISTER_RBX,
    REGISTER_RSI = 4,
    REGISTER_RDI = 5,
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_R12 = 12,
    REGISTER_R13 = 13,
    REGISTER_R14 = 14,
    REGISTER_R15 = 15,
    REGISTER_PC = 16,
    REGISTER_COUNT = 17,
};

#define REGISTER_BIT(number) (UINT32_C(1) << (number))

enum {
    CALLEE_SAVED_COUNT = 6,
    CALLEE_SAVED_BITS = REGISTER_BIT(REGISTER_RBX) | REGISTER_BIT(REGISTER_FP) |
                        REGISTER_BIT(REGISTER_R12) | REGISTER_BIT(REGISTER_R13) |
                        REGISTER_BIT(REGISTER_R14) | REGISTER_BIT(REGISTER_R15),
    ARGUMENT_REGISTER_COUNT = 6,
    /* Bytes below the stack pointer that a function may use. */
    RED_ZONE = 128,
    /* Bytes that a call puts on the stack. */
    CALL_PUSHES = 8,
    /* How many bits it takes to say how far below the top of a frame its return address is. */
    RETURN_DEPTH_BITS = 0,
};

/* Of a sigjmp_buf. Windows has none, so R adds a signal mask to its jmp_buf, which is aligned to 16
 * bytes: see R's psignal.h. */
#ifdef _WIN32
enum { SIGNAL_JUMP_BUFFER_SIZE = 272 };
#else
enum { SIGNAL_JUMP_BUFFER_SIZE = 200 };
#endif

/* The frame pointer is first. */
static const uint8_t callee_saved_registers[CALLEE_SAVED_COUNT] = {
    REGISTER_FP, REGISTER_RBX, REGISTER_R12, REGISTER_R13, REGISTER_R14, REGISTER_R15};

struct registers {
    uintptr_t value[REGISTER_COUNT];
    uint32_t known; /* a REGISTER_BIT for each value that is known */
};

/* The address that a saved return address stands for. */
static inline uintptr_t code_address(uintptr_t saved)
{
    return saved;
}

/* Those of the function that this is inlined into, which must not return before they are used. */
__attribute__((always_inline)) static inline void registers_from_here(struct registers *registers)
{
    __asm__ volatile("lea 0(%%rip), %%rax; mov %%rax, 16*8(%0); mov %%rsp, 7*8(%0);"
                     "mov %%rbx, 3*8(%0); mov %%rbp, 6*8(%0); mov %%r12, 12*8(%0);"
                     "mov %%r13, 13*8(%0); mov %%r14, 14*8(%0); mov %%r15, 15*8(%0)"
                     :
                     : "r"(registers->value)
                     : "rax", "memory");
    registers->known = CALLEE_SAVED_BITS | REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC);
}
