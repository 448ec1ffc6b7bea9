/* What the files that read x86-64 code share. */
#pragma once

#include <capstone.h>

#include "arch/branches.h"

struct disassembler {
    const struct object *object;
    csh handle;
    cs_insn *instruction; /* the last that was decoded */
};

/* Fails unless a whole instruction starts at `address` and ends by `end`. */
bool disassembler_read(struct disassembler *disassembler, uint64_t address, uint64_t end);

/* Where the last instruction jumps to or calls, if it says so itself; else 0. */
uint64_t disassembler_target(const struct disassembler *disassembler);
