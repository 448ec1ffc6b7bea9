#include "report/disassembly.h"

const char *disassemble(const char *architecture, const void *code, size_t size, uint64_t address,
                        struct arena *arena, instructions *decoded)
{
    (void)architecture, (void)code, (void)size, (void)address, (void)arena, (void)decoded;
    return "This mixprof was built without Capstone, which it takes to show instructions.";
}
