/* How to put a jump at a function's entry. The recorder plans it, since that takes a disassembler,
 * and the agent carries it out. Addresses are those of the library's file. Include arch/arch.h. */
#pragma once

#include <stdint.h>

#include "patch_types.h"

/* One instruction of the moved code. */
struct patch_step {
    uint8_t end;    /* in the moved code; it starts where the one before ends */
    uint8_t field;  /* the end of the bytes that hold its distance to `target`; or 0 */
    uint8_t origin; /* as it starts, the frame is as it would be this far into the old code... */
    uint8_t pushed; /* ...but for this many bytes on the stack */
    int32_t target; /* from `address` */
};

struct patch {
    uint64_t address; /* of the jump; 0 if there can be none */
    uint8_t lead;     /* the size of the landing pad that stays before it, or 0 */
    uint8_t original[PATCH_JUMP_SIZE];
    uint8_t step_count;
    /* Does what the instructions under the jump did, wherever it is put, and goes on after them. */
    uint8_t code[PATCH_CODE_LIMIT];
    struct patch_step steps[PATCH_STEP_LIMIT];
};
