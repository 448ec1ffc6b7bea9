/* What the files that read x86-64 code share. */
#pragma once

#include <capstone.h>

#include "arch/arch.h"

struct disassembler {
    const struct object *object;
    csh handle;
    cs_insn *instruction; /* the last that was decoded */
};

struct disassembler *disassembler_create(const struct object *object);
void disassembler_destroy(struct disassembler *disassembler);

/* Fails unless a whole instruction starts at `address` and ends by `end`. */
bool disassembler_read(struct disassembler *disassembler, uint64_t address, uint64_t end);

/* Where the last instruction jumps to or calls, if it says so itself; else 0. */
uint64_t disassembler_target(const struct disassembler *disassembler);

/* linkage.c: where a branch to `target` leads, and one through the word at `slot`. */
struct call_target linkage_of_target(struct object *object, uint64_t target);
struct call_target linkage_of_slot(struct object *object, uint64_t slot);

/* prologue.c: where the jump goes in the function at `start`. */
uint64_t prologue_patch_address(const struct object *object, uint64_t start);

/* Plans the patch of the function from `start` to `end`. It does not look for jumps to the
 * instructions that it moves. */
enum obstacle prologue_plan(struct disassembler *disassembler, uint64_t start, uint64_t end,
                            struct patch *patch);
