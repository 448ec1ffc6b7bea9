#include "report/disassembly.h"

#include <capstone.h>

const char *disassemble(const char *architecture, const void *code, size_t size, uint64_t address,
                        struct arena *arena, instructions *decoded)
{
    csh decoder;
    cs_insn *all = NULL;
    if (!string_equals(architecture, "x86_64") ||
        cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK)
        return "This mixprof cannot decode the instructions of the profile's processor.";
    cs_option(decoder, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    size_t count = cs_disasm(decoder, code, size, address, 0, &all);
    for (const cs_insn *one = all; count > 0 && one < all + count; one++)
        vector_push(decoded, (struct instruction){
                                 one->address, one->address + one->size,
                                 arena_format(arena, "%-7s %s", one->mnemonic, one->op_str)});
    cs_free(all, count);
    cs_close(&decoder);
    return "The rest has instructions that this version of Capstone cannot decode.";
}
