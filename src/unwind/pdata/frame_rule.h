/* Where a frame of x86-64 Windows keeps its caller's registers, worked out from the unwind codes of
 * its function and, in an epilogue, from its instructions. */
#pragma once

#include "arch/arch.h"
#include "object/pe/pdata.h"

enum { GENERAL_REGISTER_COUNT = 16 };

/* Offsets are from the value of the register `base`. */
struct frame_rule {
    uint8_t base;
    int64_t return_offset;
    /* The frame is that of an interrupt: its caller's pc is exact, and its caller's stack pointer
     * is saved. Otherwise that points just above the return address. */
    bool is_interrupt;
    uint32_t saved; /* a REGISTER_BIT for each of `offsets` that is set */
    int64_t offsets[GENERAL_REGISTER_COUNT];
};

/* The rule at `pc`, which `entry` covers. `is_exact` says that an instruction starts there. */
bool frame_rule_at(const struct memory *memory, const struct module *module,
                   const struct pdata_entry *entry, uintptr_t pc, bool is_exact,
                   struct frame_rule *rule);

/* GCC's ___chkstk_ms pushes two registers, though it has no entry. Fails if `pc` is not in it. */
bool frame_rule_in_stack_probe(const struct memory *memory, uintptr_t pc, struct frame_rule *rule);

/* Whether the frame is that of a function that has just been called. */
static inline bool frame_rule_is_empty(const struct frame_rule *rule)
{
    return rule->base == REGISTER_SP && rule->return_offset == 0 && rule->saved == 0;
}
