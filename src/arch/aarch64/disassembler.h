/* What the files that plan patches of AArch64 code share. */
#pragma once

#include "arch/aarch64/instructions.h"
#include "arch/branches.h"

/* The few kinds of instruction that matter are told by their bits, so it needs no state. */
struct disassembler {
    const struct object *object;
};

/* paciasp and pacibsp */
static inline bool is_signing(uint32_t instruction)
{
    return (instruction & 0xffffffbf) == 0xd503233f;
}
