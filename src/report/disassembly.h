/* Machine code as text. A build that has no disassembler gives no instructions. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct instruction {
    uint64_t address;
    uint64_t end;
    const char *text;
};

typedef VECTOR(struct instruction) instructions;

/* Appends as many as can be decoded. Returns a sentence on why any others cannot. */
const char *disassemble(const char *architecture, const void *code, size_t size, uint64_t address,
                        struct arena *arena, instructions *decoded);
