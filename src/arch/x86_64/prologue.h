/* Moving a function's first instructions, to make room for a jump. x86-64.
 *
 * No return address ever points into the moved code, so exceptions and unwinders never meet it. */
#pragma once

#include <capstone/capstone.h>

#include "arch/x86_64/patch.h"
#include "base/obstacle.h"
#include "object/object.h"

struct disassembler {
    const struct object *object;
    csh handle;
    cs_insn *instruction; /* the last that was decoded */
};

void disassembler_init(struct disassembler *disassembler, const struct object *object);
void disassembler_deinit(struct disassembler *disassembler);

/* Fails unless a whole instruction starts at `address` and ends by `end`. */
bool disassembler_read(struct disassembler *disassembler, uint64_t address, uint64_t end);

/* Where the last instruction jumps to or calls, if it says so itself; else 0. */
uint64_t disassembler_target(const struct disassembler *disassembler);

/* Where the jump goes in the function at `start`. */
uint64_t prologue_patch_address(const struct object *object, uint64_t start);
/* Plans the patch of the function from `start` to `end`. It does not look for jumps to the
 * instructions that it moves: see arch/x86_64/branch_analysis.h. */
enum obstacle prologue_plan(struct disassembler *disassembler, uint64_t start, uint64_t end,
                            struct patch *patch);
