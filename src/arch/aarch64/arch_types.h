/* The registers of AArch64. Include arch/arch.h. */
#pragma once

#include <stdint.h>

#define ARCH_NAME "aarch64"

/* DWARF's numbering, from Arm's aadwarf64: x0 to x30 are 0 to 30. */
enum machine_register {
    REGISTER_X19 = 19,
    REGISTER_FP = 29,
    REGISTER_LINK = 30, /* where a call leaves its return address */
    REGISTER_SP = 31,
    REGISTER_PC = 32,
    REGISTER_COUNT = 33,
};

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

enum {
    /* x19 to x29 */
    CALLEE_SAVED_BITS = REGISTER_BIT(REGISTER_FP + 1) - REGISTER_BIT(REGISTER_X19),
    ARGUMENT_REGISTER_COUNT = 8,
    /* Bytes below the stack pointer that a function may use. */
    RED_ZONE = 0,
    /* Of a sigjmp_buf. */
    SIGNAL_JUMP_BUFFER_SIZE = 312,
};

struct registers {
    uintptr_t value[REGISTER_COUNT];
    uint64_t known; /* a REGISTER_BIT for each value that is known */
};

/* Those of the function that this is inlined into, which must not return before they are used.
 * Overwriting the link register makes that function save its return address first. */
__attribute__((always_inline)) static inline void registers_from_here(struct registers *registers)
{
    __asm__ volatile("stp x19, x20, [%0, 19*8]; stp x21, x22, [%0, 21*8]; stp x23, x24, [%0, 23*8];"
                     "stp x25, x26, [%0, 25*8]; stp x27, x28, [%0, 27*8]; str x29, [%0, 29*8];"
                     "mov x30, sp; str x30, [%0, 31*8]; adr x30, .; str x30, [%0, 32*8]"
                     :
                     : "r"(registers->value)
                     : "x30", "memory");
    registers->known = CALLEE_SAVED_BITS | REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC);
}
