/* Signal-safe. */
#include "unwind/eh_frame/step.h"

#include <dwarf.h>

#include "base/guest.h"

enum { WORD = sizeof(uintptr_t), EXPRESSION_DEPTH = 16 };

static inline bool read_stack(const struct stack_reader *reader, const struct registers *registers,
                              uintptr_t address, uintptr_t *value)
{
    uintptr_t sp = registers->value[REGISTER_SP];
    if (stack_holds(reader->bounds, sp) &&
        (address < sp - RED_ZONE || address > reader->bounds.high - WORD))
        return false;
    return memory_copy(reader->memory, address, value, WORD);
}

static bool apply_binary(uint8_t opcode, uintptr_t *left, uintptr_t right)
{
    switch (opcode) {
    case DW_OP_plus: *left += right; break;
    case DW_OP_minus: *left -= right; break;
    case DW_OP_mul: *left *= right; break;
    case DW_OP_and: *left &= right; break;
    case DW_OP_or: *left |= right; break;
    case DW_OP_shl: *left <<= right % 64; break;
    case DW_OP_shr: *left >>= right % 64; break;
    case DW_OP_ge: *left = (intptr_t)*left >= (intptr_t)right; break;
    case DW_OP_lt: *left = (intptr_t)*left < (intptr_t)right; break;
    default: return false;
    }
    return true;
}

/* The value that `opcode` pushes, if it is one that only pushes. */
static bool read_operand(uint8_t opcode, struct cursor *code, const struct registers *registers,
                         uintptr_t *value)
{
    if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31) {
        *value = opcode - DW_OP_lit0;
    } else if (opcode >= DW_OP_const1u && opcode <= DW_OP_const8s) {
        size_t size = (size_t)1 << (opcode - DW_OP_const1u) / 2;
        bool is_signed = (opcode - DW_OP_const1u) % 2;
        *value = is_signed ? (uintptr_t)cursor_signed(code, size) : cursor_unsigned(code, size);
    } else if (opcode == DW_OP_constu || opcode == DW_OP_consts) {
        *value = cursor_leb128(code, opcode == DW_OP_consts);
    } else if (opcode >= DW_OP_breg0 && registers_know(registers, opcode - DW_OP_breg0)) {
        *value = registers->value[opcode - DW_OP_breg0] + (uintptr_t)cursor_sleb128(code);
    } else {
        return false;
    }
    return true;
}

/* Evaluates the straight-line DWARF expressions that compilers and hand-written assembly use. */
static bool evaluate(const struct stack_reader *reader, const struct registers *registers,
                     struct cursor code, uintptr_t cfa, uintptr_t *result)
{
    uintptr_t stack[EXPRESSION_DEPTH] = {cfa};
    size_t depth = cfa != 0;
    while (cursor_left(&code) > 0 && depth < EXPRESSION_DEPTH) {
        uint8_t opcode = cursor_byte(&code);
        if (read_operand(opcode, &code, registers, &stack[depth])) {
            depth++;
            continue;
        }
        if (depth == 0)
            return false;
        uintptr_t *top = &stack[depth - 1];
        if (opcode == DW_OP_plus_uconst) {
            *top += cursor_uleb128(&code);
        } else if (opcode == DW_OP_dup) {
            stack[depth++] = *top;
        } else if (opcode == DW_OP_deref) {
            if (!read_stack(reader, registers, *top, top))
                return false;
        } else if (opcode == DW_OP_drop || (depth > 1 && apply_binary(opcode, top - 1, *top))) {
            depth--;
        } else {
            return false;
        }
    }
    if (code.failed || cursor_left(&code) > 0 || depth == 0)
        return false;
    *result = stack[depth - 1];
    return true;
}

uintptr_t step_find_cfa(const struct stack_reader *reader, const struct cfi_rule *rule,
                        const struct registers *registers)
{
    uintptr_t cfa = 0;
    if (rule->cfa_expression.at)
        evaluate(reader, registers, rule->cfa_expression, 0, &cfa);
    else if (registers_know(registers, rule->cfa_register))
        cfa = registers->value[rule->cfa_register] + (uintptr_t)rule->cfa_offset;
    return cfa;
}

static bool recover(const struct stack_reader *reader, const struct registers *registers,
                    const struct cfi_recipe *recipe, uintptr_t cfa, uintptr_t *value)
{
    struct cursor expression = cursor_over(recipe->expression, (size_t)recipe->operand);
    *value = cfa + (uintptr_t)(intptr_t)recipe->operand;
    switch (recipe->method) {
    case CFI_IS_OFFSET: return true;
    case CFI_AT_OFFSET: return read_stack(reader, registers, *value, value);
    case CFI_IS_EXPRESSION: return evaluate(reader, registers, expression, cfa, value);
    case CFI_AT_EXPRESSION:
        return evaluate(reader, registers, expression, cfa, value) &&
               read_stack(reader, registers, *value, value);
    case CFI_IN_REGISTER:
        if (!registers_know(registers, (uint64_t)recipe->operand))
            return false;
        *value = registers->value[recipe->operand];
        return true;
    default: return false;
    }
}

enum step_result step_apply(const struct stack_reader *reader, const struct cfi_rule *rule,
                            uintptr_t cfa, struct registers *registers)
{
    if (rule->registers[REGISTER_PC].method == CFI_UNDEFINED)
        return STEP_ROOT;
    if (cfa == 0)
        return STEP_FAILED;
    struct registers caller = *registers;
    caller.known &= CALLEE_SAVED_BITS;
    registers_set(&caller, REGISTER_SP, cfa);
    for (unsigned i = 0; i < REGISTER_COUNT; i++) {
        uintptr_t value;
        if (recover(reader, registers, &rule->registers[i], cfa, &value))
            registers_set(&caller, i, value);
        else if (rule->registers[i].method != CFI_UNCHANGED)
            caller.known &= ~REGISTER_BIT(i);
    }
    if (!registers_know(&caller, REGISTER_PC) || !registers_know(&caller, REGISTER_SP))
        return STEP_FAILED;
    caller.value[REGISTER_PC] = code_address(caller.value[REGISTER_PC]);
    *registers = caller;
    return STEP_DONE;
}

uint64_t step_pack(const struct cfi_rule *rule)
{
    const struct cfi_recipe *return_address = &rule->registers[REGISTER_PC];
    if (return_address->method == CFI_UNDEFINED)
        return PACKED_ROOT;
    int64_t depth = -(int64_t)return_address->operand - WORD;
    if (rule->cfa_expression.at || rule->cfa_register > PACKED_CFA_REGISTER_MASK ||
        rule->cfa_offset < WORD || rule->cfa_offset >= PACKED_CFA_OFFSET_LIMIT ||
        return_address->method != CFI_AT_OFFSET || depth < 0 || depth > PACKED_DEPTH_MASK ||
        depth + WORD > rule->cfa_offset || rule->registers[REGISTER_SP].method != CFI_UNCHANGED)
        return 0;
    uint64_t packed = (uint64_t)rule->cfa_offset << PACKED_CFA_OFFSET_SHIFT |
                      (uint64_t)depth << PACKED_DEPTH_SHIFT |
                      rule->cfa_register << PACKED_CFA_REGISTER_SHIFT;
    for (unsigned i = 0; i < CALLEE_SAVED_COUNT; i++) {
        const struct cfi_recipe *recipe = &rule->registers[callee_saved_registers[i]];
        if (recipe->method == CFI_UNCHANGED)
            continue;
        int64_t slot = -(recipe->operand + depth) / WORD;
        if (recipe->method != CFI_AT_OFFSET || (recipe->operand + depth) % WORD != 0 || slot < 1 ||
            slot > PACKED_SLOT_MASK)
            return 0;
        packed |= (uint64_t)slot << (i * PACKED_SLOT_BITS);
    }
    return packed;
}

enum step_result step_apply_packed(const struct stack_reader *reader, uint64_t packed,
                                   struct registers *registers)
{
    if (packed == PACKED_ROOT)
        return STEP_ROOT;
    uint64_t base = packed >> PACKED_CFA_REGISTER_SHIFT & PACKED_CFA_REGISTER_MASK;
    uintptr_t cfa = registers->value[base] + (packed >> PACKED_CFA_OFFSET_SHIFT);
    uintptr_t end = step_slots_end(packed, cfa);
    uintptr_t pc;
    if (!registers_know(registers, base) || cfa <= registers->value[REGISTER_SP] ||
        !read_stack(reader, registers, end - WORD, &pc))
        return STEP_FAILED;
    registers->known &= CALLEE_SAVED_BITS;
    for (unsigned i = 0; i < CALLEE_SAVED_COUNT; i++, packed >>= PACKED_SLOT_BITS) {
        uintptr_t slot = packed & PACKED_SLOT_MASK;
        if (slot)
            registers_set(registers, callee_saved_registers[i],
                          memory_word(reader->memory, end - slot * WORD));
    }
    registers_set(registers, REGISTER_SP, cfa);
    registers_set(registers, REGISTER_PC, code_address(pc));
    return STEP_DONE;
}
