/* Recognising calls and jumps in AArch64 code, for the unwinder. Signal-safe. */
#include "arch/aarch64/instructions.h"

#include "base/guest.h"

enum call_kind arch_call_before(const struct memory *memory, uintptr_t return_address,
                                uintptr_t code_start, uintptr_t code_end, uintptr_t *target)
{
    if (return_address < code_start + INSTRUCTION_SIZE || return_address > code_end ||
        return_address % INSTRUCTION_SIZE != 0)
        return CALL_NONE;
    uint32_t instruction = instruction_at(memory, return_address - INSTRUCTION_SIZE);
    *target = 0;
    if (!is_call(instruction))
        return is_register_call(instruction) ? CALL_INDIRECT : CALL_NONE;
    *target = branch_target(instruction, return_address - INSTRUCTION_SIZE);
    return *target >= code_start && *target < code_end ? CALL_DIRECT : CALL_NONE;
}

uintptr_t arch_follow_jump(const struct memory *memory, uintptr_t address)
{
    uintptr_t place;
    switch (decode_stub(memory, address, &place)) {
    case STUB_TO_ADDRESS: return place;
    case STUB_THROUGH_SLOT: return code_address(memory_word(memory, place));
    default: return address;
    }
}
