/* Recognising calls and jumps in x86-64 code, for the unwinder. Signal-safe. */
#include "arch/x86_64/calls.h"

#include "base/guest.h"

enum {
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_INDIRECT = 0xff, /* the ModRM byte says whether it calls or jumps */
    PREFIX_BND = 0xf2,
    MODRM_CALL_RIP = 0x15,
    MODRM_JUMP_RIP = 0x25,
    DIRECT_LENGTH = 5,
    TABLE_LENGTH = 6,
    LONGEST_CALL = 7,
};

static const unsigned char endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};

/* The length of the `call r/m64` at `code`, of which `size` bytes can be read; 0 if it is none. */
static size_t indirect_call_length(const unsigned char *code, size_t size)
{
    unsigned mode = code[1] >> 6;
    unsigned operation = code[1] >> 3 & 7;
    unsigned base = code[1] & 7;
    if (code[0] != OPCODE_INDIRECT || operation != 2)
        return 0;
    if (mode == 3)
        return 2;
    size_t length = 2;
    if (base == 4 && size > 2) {
        base = code[length++] & 7;
    } else if (base == 4) {
        return 0;
    }
    if (mode == 1)
        return length + 1;
    return mode == 2 || base == 5 ? length + 4 : length;
}

enum call_kind arch_call_before(const struct memory *memory, uintptr_t return_address,
                                uintptr_t code_start, uintptr_t code_end, uintptr_t *target)
{
    if (return_address < code_start + LONGEST_CALL || return_address > code_end)
        return CALL_NONE;
    const unsigned char *code = memory_view(memory, return_address - LONGEST_CALL, LONGEST_CALL);
    if (!code)
        return CALL_NONE;
    const unsigned char *end = code + LONGEST_CALL;
    struct cursor operand = cursor_over(end - 4, 4);
    uintptr_t distance = (uintptr_t)cursor_signed(&operand, 4);
    if (end[-DIRECT_LENGTH] == OPCODE_CALL) {
        *target = return_address + distance;
        if (*target >= code_start && *target < code_end)
            return CALL_DIRECT;
    }
    bool is_through_table =
        end[-TABLE_LENGTH] == OPCODE_INDIRECT && end[1 - TABLE_LENGTH] == MODRM_CALL_RIP;
    *target = is_through_table ? memory_word(memory, return_address + distance) : 0;
    for (size_t length = 2; length <= LONGEST_CALL; length++)
        if (indirect_call_length(end - length, length) == length)
            return CALL_INDIRECT;
    return CALL_NONE;
}

size_t arch_frame_limit(const struct memory *memory, uintptr_t function)
{
    /* Saved registers, and arguments pushed for a call. */
    enum { PUSHED_LIMIT = 128, PROLOGUE_BYTES = 96, LONGEST_SUB = 7 };
    const unsigned char *code = memory_view(memory, function, PROLOGUE_BYTES + LONGEST_SUB);
    for (size_t i = 0; code && i < PROLOGUE_BYTES; i++) {
        /* sub $imm8, %rsp and sub $imm32, %rsp */
        struct cursor operand = cursor_over(code + i + 3, 4);
        if (code[i] == 0x48 && (code[i + 1] == 0x83 || code[i + 1] == 0x81) && code[i + 2] == 0xec)
            return PUSHED_LIMIT + cursor_unsigned(&operand, code[i + 1] == 0x83 ? 1 : 4);
    }
    return PUSHED_LIMIT;
}

uintptr_t arch_follow_jump(const struct memory *memory, uintptr_t address)
{
    const unsigned char *code = memory_view(memory, address, sizeof endbr64 + 3);
    if (!code)
        return address;
    size_t at = memcmp(code, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    at += code[at] == PREFIX_BND;
    bool through_table = code[at] == OPCODE_INDIRECT && code[at + 1] == MODRM_JUMP_RIP;
    if (!through_table && code[at] != OPCODE_JUMP)
        return address;
    uintptr_t operand = address + at + 1 + through_table;
    uintptr_t target = operand + 4 + (uintptr_t)(intptr_t)memory_int(memory, operand);
    return through_table ? memory_word(memory, target) : target;
}
