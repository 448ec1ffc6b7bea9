#include "arch/x86_64/disassembler.h"

enum { LONGEST_INSTRUCTION = 15 };

struct disassembler *disassembler_create(const struct object *object)
{
    struct disassembler *disassembler = HEAP_NEW(struct disassembler);
    disassembler->object = object;
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &disassembler->handle) == CS_ERR_OK) {
        cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
        disassembler->instruction = cs_malloc(disassembler->handle);
    }
    return disassembler;
}

void disassembler_destroy(struct disassembler *disassembler)
{
    if (disassembler->instruction)
        cs_free(disassembler->instruction, 1);
    cs_close(&disassembler->handle);
    free(disassembler);
}

bool disassembler_read(struct disassembler *disassembler, uint64_t address, uint64_t end)
{
    size_t size = address < end ? MIN(end - address, LONGEST_INSTRUCTION) : 0;
    const uint8_t *code = memory_view(&disassembler->object->memory, address, size);
    return code && disassembler->instruction &&
           cs_disasm_iter(disassembler->handle, &code, &size, &address, disassembler->instruction);
}

uint64_t disassembler_target(const struct disassembler *disassembler)
{
    const cs_x86_op *operand = &disassembler->instruction->detail->x86.operands[0];
    bool is_direct =
        cs_insn_group(disassembler->handle, disassembler->instruction, CS_GRP_BRANCH_RELATIVE) &&
        operand->type == X86_OP_IMM;
    return is_direct ? (uint64_t)operand->imm : 0;
}
