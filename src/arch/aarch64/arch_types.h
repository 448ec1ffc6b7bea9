/* The registers of AArch64. Include arch/arch.h. */
#pragma once

#include <stdint.h>

#define ARCH_NAME "aarch64"

/* DWARF's numbering, from Arm's aadwarf64: x0 to x30 are 0 to 30. */
enum machine_register {
    REGISTER_FP = 29,
    REGISTER_LINK = 30, /* where a call leaves its return address */
    REGISTER_SP = 31,
    REGISTER_PC = 32,
    REGISTER_COUNT = 33,
};

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

enum {
    /* A call also preserves x19 to x28, but compilers never find a frame by those. */
    CALLEE_SAVED_COUNT = 1,
    CALLEE_SAVED_BITS = REGISTER_BIT(REGISTER_FP),
    ARGUMENT_REGISTER_COUNT = 8,
    /* Bytes below the stack pointer that a function may use. */
    RED_ZONE = 0,
    /* Bytes that a call puts on the stack. */
    CALL_PUSHES = 0,
    /* How many bits it takes to say how far below the top of a frame its return address is. */
    RETURN_DEPTH_BITS = 24,
    /* Of a sigjmp_buf. */
    SIGNAL_JUMP_BUFFER_SIZE = 312,
};

static const uint8_t callee_saved_registers[CALLEE_SAVED_COUNT] = {REGISTER_FP};

struct registers {
    uintptr_t value[REGISTER_COUNT];
    uint64_t known; /* a REGISTER_BIT for each value that is known */
};

/* The address that a saved return address stands for. Pointer authentication puts a signature in
 * the bits that addresses do not use. Those are the same for every process of a machine, so this
 * serves for another process too. */
static inline uintptr_t code_address(uintptr_t saved)
{
#ifdef __aarch64__
    /* xpaclri, which does nothing on a processor that cannot sign. */
    register uintptr_t link __asm__("x30") = saved;
    __asm__("hint 7" : "+r"(link));
    return link;
#else
    /* For the unit tests on other processors. */
    return saved & ((UINT64_C(1) << 48) - 1);
#endif
}

#ifdef __aarch64__
/* Those of the function that this is inlined into, which must not return before they are used.
 * Overwriting the link register makes that function save its return address first. */
__attribute__((always_inline)) static inline void registers_from_here(struct registers *registers)
{
    __asm__ volatile("mov x30, sp; str x30, [%0, 31*8]; adr x30, .; str x30, [%0, 32*8];"
                     "str x29, [%0, 29*8]"
                     :
                     : "r"(registers->value)
                     : "x30", "memory");
    registers->known = CALLEE_SAVED_BITS | REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC);
}
#endif
