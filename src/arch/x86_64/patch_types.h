/* The shape of a patch on x86-64. Include arch/arch.h. */
#pragma once

#include <stdint.h>

/* How to put a jump at a function's entry. The recorder plans it, since that takes a disassembler,
 * and the agent carries it out. Addresses are those of the library's file. */

enum {
    PATCH_JUMP_SIZE = 5,
    FAR_JUMP_SIZE = 14,
    PATCH_CODE_LIMIT = 64,
    PATCH_STEP_LIMIT = 10,
};

/* One instruction of the moved code. */
struct patch_step {
    uint8_t end;    /* in the moved code; it starts where the one before ends */
    uint8_t field;  /* where it holds a distance to `target`, in 32 bits; or 0 */
    uint8_t origin; /* as it starts, the frame is as it would be this far into the old code... */
    uint8_t pushed; /* ...but for this many bytes on the stack */
    int32_t target; /* from `address` */
};

struct patch {
    uint64_t address; /* of the jump; 0 if there can be none */
    uint8_t original[PATCH_JUMP_SIZE];
    uint8_t step_count;
    /* Does what the instructions under the jump did, wherever it is put, and goes on after them. */
    uint8_t code[PATCH_CODE_LIMIT];
    struct patch_step steps[PATCH_STEP_LIMIT];
};
