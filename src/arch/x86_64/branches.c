/* Finding the branches in a library's x86-64 code that lead to the start of a function.
 *
 * Decoding is slow. So a function's bytes are first searched for anything that could be a branch
 * that matters, and it is decoded only if there is one. */
#include "arch/x86_64/disassembler.h"

enum { FIELD_SIZE = 4, WORD = 8, TABLE_LIMIT = 1 << 16 };

/* A switch has a table of distances from the table, or in code at a fixed address of pointers. */
static void note_table(struct branch_analysis *analysis, struct analysed_function *from,
                       uint64_t table, size_t row_size)
{
    const struct memory *memory = &analysis->object->memory;
    for (uint64_t row = table; row < table + TABLE_LIMIT * row_size; row += row_size) {
        uint64_t target = row_size == WORD ? memory_word(memory, row)
                                           : table + (uint64_t)(int64_t)memory_int(memory, row);
        if (!branch_analysis_note_case(analysis, from, target))
            return;
    }
}

static void note_instruction(struct branch_analysis *analysis, struct analysed_function *from)
{
    const cs_insn *instruction = analysis->disassembler->instruction;
    const cs_x86 *detail = &instruction->detail->x86;
    const cs_x86_op *last = &detail->operands[MAX(detail->op_count, 1) - 1];
    bool is_relative =
        detail->op_count > 0 && last->type == X86_OP_MEM && last->mem.base == X86_REG_RIP;
    uint64_t place = instruction->address + instruction->size + (uint64_t)last->mem.disp;
    uint64_t target = disassembler_target(analysis->disassembler);
    if (target != 0 && instruction->id == X86_INS_CALL) {
        branch_analysis_note_pointer(analysis, target);
    } else if (target != 0) {
        branch_analysis_note_jump(analysis, from, target, instruction->id == X86_INS_JMP);
    } else if (instruction->id == X86_INS_JMP && is_relative) {
        branch_analysis_note_slot(analysis, from, place);
    } else if (instruction->id == X86_INS_JMP && last->type == X86_OP_MEM &&
               last->mem.base == X86_REG_INVALID) {
        note_table(analysis, from, (uint64_t)last->mem.disp, WORD);
    } else if (instruction->id == X86_INS_LEA && is_relative) {
        branch_analysis_note_pointer(analysis, place);
        note_table(analysis, from, place, FIELD_SIZE);
    }
}

/* Compiled code has no data among its instructions, so it decodes from end to end, but for an
 * instruction that is newer than the disassembler. From there on, each byte is tried. */
static void decode(struct branch_analysis *analysis, struct analysed_function *function)
{
    bool is_in_step = true;
    for (uint64_t at = function->start; at < function->end;) {
        bool is_read = disassembler_read(analysis->disassembler, at, function->end);
        if (is_read)
            note_instruction(analysis, function);
        is_in_step &= is_read;
        at += is_in_step ? analysis->disassembler->instruction->size : 1;
    }
}

static bool matters(const struct branch_analysis *analysis, uint64_t target, bool is_jump)
{
    const struct module *module = &analysis->object->module;
    if (target < module->code_start || target >= module->code_end)
        return false;
    const struct analysed_function *function = branch_analysis_find_around(analysis, target);
    if (!function)
        return is_jump && target % WORD == 0; /* it may be one of the linker's stubs */
    return function->is_wanted && target < function->patch_end &&
           (is_jump || target > function->start || !function->is_entry);
}

static bool may_matter(const struct branch_analysis *analysis,
                       const struct analysed_function *function)
{
    size_t size = function->end - function->start;
    const uint8_t *code = memory_view(&analysis->object->memory, function->start, size);
    for (size_t i = 0; code && i + 1 < size; i++) {
        uint8_t first = code[i];
        uint8_t second = code[i + 1];
        /* jmp *%reg and jmp *table(,%reg,8); jmp *slot(%rip) */
        if (first == 0xff &&
            ((function->is_wanted && ((second & 0xf8) == 0xe0 || second == 0x24)) ||
             second == 0x25))
            return true;
        /* jcc, loop and jmp, with a distance of one byte */
        size_t end = i + 2;
        if (((first & 0xf0) == 0x70 || (first & 0xfc) == 0xe0 || first == 0xeb) &&
            (end + (size_t)(int8_t)second >= size ||
             function->start + end + (size_t)(int8_t)second < function->patch_end) &&
            matters(analysis, function->start + end + (size_t)(int8_t)second, true))
            return true;
        /* jcc, lea, call and jmp, with one of four */
        bool is_branch = first == 0x0f && (second & 0xf0) == 0x80;
        bool is_address = first == 0x8d && (second & 0xc7) == 0x05;
        end = i + 1 + (is_branch || is_address) + FIELD_SIZE;
        if ((is_branch || is_address || first == 0xe8 || first == 0xe9) && end <= size) {
            int32_t distance;
            memcpy(&distance, code + end - FIELD_SIZE, sizeof distance);
            if (matters(analysis, function->start + end + (size_t)distance,
                        is_branch || first == 0xe9))
                return true;
        }
    }
    return false;
}

void branches_read(struct branch_analysis *analysis, struct analysed_function *function)
{
    if ((function->is_wanted && !function->is_entry) || may_matter(analysis, function))
        decode(analysis, function);
}
