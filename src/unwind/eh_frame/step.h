/* One step up the stack: applying a rule to a frame's registers. Signal-safe. */
#pragma once

#include "unwind/eh_frame/cfi.h"
#include "unwind/rules.h"

struct stack_reader {
    const struct memory *memory;
    struct stack_bounds bounds;
};

/* The CFA by `rule`, or 0 if it needs a register that is not known. */
uintptr_t step_find_cfa(const struct stack_reader *reader, const struct cfi_rule *rule,
                        const struct registers *registers);

/* Changes `registers` only on STEP_DONE. */
enum step_result step_apply(const struct stack_reader *reader, const struct cfi_rule *rule,
                            uintptr_t cfa, struct registers *registers);

enum {
    /* A packed rule, from its lowest bit: a slot for each callee-saved register, the CFA's
     * register, the bytes between the return address and the CFA, and the CFA's offset. Slots count
     * words downwards, from 1 for the return address; 0 is for a register that is unchanged. */
    PACKED_SLOT_BITS = 5,
    PACKED_SLOT_MASK = (1 << PACKED_SLOT_BITS) - 1,
    PACKED_CFA_REGISTER_SHIFT = CALLEE_SAVED_COUNT * PACKED_SLOT_BITS,
    PACKED_CFA_REGISTER_MASK = 31,
    PACKED_DEPTH_SHIFT = PACKED_CFA_REGISTER_SHIFT + 5,
    PACKED_DEPTH_MASK = (1 << RETURN_DEPTH_BITS) - 1,
    PACKED_CFA_OFFSET_SHIFT = PACKED_DEPTH_SHIFT + RETURN_DEPTH_BITS,
    PACKED_CFA_OFFSET_LIMIT = 1 << (63 - PACKED_CFA_OFFSET_SHIFT),
};
#define PACKED_ROOT (UINT64_C(1) << 63)

/* Nearly every rule is "the CFA is a register plus a constant, and saved registers lie just
 * below the return address", which fits in a word. Returns 0 for any other rule. */
uint64_t step_pack(const struct cfi_rule *rule);

/* The address from which a packed rule's slots count. */
static inline uintptr_t step_slots_end(uint64_t packed, uintptr_t cfa)
{
    return cfa - (packed >> PACKED_DEPTH_SHIFT & PACKED_DEPTH_MASK);
}

enum step_result step_apply_packed(const struct stack_reader *reader, uint64_t packed,
                                   struct registers *registers);
