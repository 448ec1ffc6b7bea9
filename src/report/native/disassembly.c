#include "report/disassembly.h"

#include <capstone.h>
#include <inttypes.h>

enum { AARCH64_INSTRUCTION_SIZE = 4 };

/* The name is a run's, so it need not be that of the processor that this runs on. */
static bool open_decoder(const char *architecture, csh *decoder)
{
    if (string_equals(architecture, "aarch64"))
        return cs_open(CS_ARCH_ARM64, CS_MODE_ARM, decoder) == CS_ERR_OK;
    if (!string_equals(architecture, "x86_64") ||
        cs_open(CS_ARCH_X86, CS_MODE_64, decoder) != CS_ERR_OK)
        return false;
    cs_option(*decoder, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    return true;
}

/* Returns the size of those that it could decode. */
static size_t decode(csh decoder, const uint8_t *code, size_t size, uint64_t address,
                     struct arena *arena, instructions *decoded)
{
    cs_insn *all = NULL;
    size_t count = cs_disasm(decoder, code, size, address, 0, &all);
    size_t done = 0;
    for (size_t i = 0; i < count; done += all[i++].size)
        vector_push(decoded, (struct instruction){
                                 all[i].address, all[i].address + all[i].size,
                                 arena_format(arena, "%-7s %s", all[i].mnemonic, all[i].op_str)});
    cs_free(all, count);
    return done;
}

const char *disassemble(const char *architecture, const void *code, size_t size, uint64_t address,
                        struct arena *arena, instructions *decoded)
{
    csh decoder;
    if (!open_decoder(architecture, &decoder))
        return "This mixprof cannot decode the instructions of the profile's processor.";
    const uint8_t *bytes = code;
    size_t done = decode(decoder, bytes, size, address, arena, decoded);
    /* Where all are of one size, one that is newer than Capstone is shown as a number. */
    while (string_equals(architecture, "aarch64") && size - done >= AARCH64_INSTRUCTION_SIZE) {
        uint32_t word;
        memcpy(&word, bytes + done, sizeof word);
        vector_push(decoded,
                    (struct instruction){address + done, address + done + sizeof word,
                                         arena_format(arena, ".inst   0x%08" PRIx32, word)});
        done += sizeof word;
        done += decode(decoder, bytes + done, size - done, address + done, arena, decoded);
    }
    cs_close(&decoder);
    return "The rest has instructions that this version of Capstone cannot decode.";
}
