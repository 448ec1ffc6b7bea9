/* What the walker knows of x86-64: its registers and its call instructions. Signal-safe. */
#pragma once

#include <ucontext.h>

#include "base/memory.h"

/* DWARF's numbering, from the System V psABI. */
enum machine_register {
    REGISTER_RBX = 3,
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
    /* Bytes below the stack pointer that a function may use. */
    RED_ZONE = 128,
};

static const uint8_t callee_saved_registers[CALLEE_SAVED_COUNT] = {
    REGISTER_RBX, REGISTER_FP, REGISTER_R12, REGISTER_R13, REGISTER_R14, REGISTER_R15};

struct registers {
    uintptr_t value[REGISTER_COUNT];
    uint32_t known; /* a REGISTER_BIT for each value that is known */
};

static inline bool registers_know(const struct registers *registers, uint64_t number)
{
    return number < REGISTER_COUNT && (registers->known & REGISTER_BIT(number));
}

static inline void registers_set(struct registers *registers, unsigned number, uintptr_t value)
{
    registers->value[number] = value;
    registers->known |= REGISTER_BIT(number);
}

void registers_from_context(struct registers *registers, const ucontext_t *context);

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

enum call_kind { CALL_NONE, CALL_DIRECT, CALL_INDIRECT };

/* Whether the bytes before `return_address` can be a call, and the target of a direct one.
 * `code_start` and `code_end` bound the readable code around it. */
enum call_kind arch_call_before(const struct memory *memory, uintptr_t return_address,
                                uintptr_t code_start, uintptr_t code_end, uintptr_t *target);

/* The most that a function's frame can hold, to judge by its first instructions: unless it uses
 * alloca, its return address is no farther than this from its stack pointer. */
size_t arch_frame_limit(const struct memory *memory, uintptr_t function);

/* Where the code at `address` goes if it is only a jump, as a PLT entry is; else `address`. */
uintptr_t arch_follow_jump(const struct memory *memory, uintptr_t address);
