/* Call frame information: a module's .eh_frame, found through its .eh_frame_hdr. Signal-safe.
 *
 * The formats are DWARF 5 section 6.4 and the Linux Standard Base's "Exception Frames". */
#pragma once

#include "arch/arch.h"

/* The entry that covers an address. It gives a function's true extent, even in a stripped file. */
struct cfi_entry {
    uintptr_t start;
    uintptr_t end;
    struct cursor common_program;
    struct cursor program;
    uint64_t code_factor;
    int64_t data_factor;
    bool is_signal_frame;
};

/* How to get a register's value in the caller. The CFA is the caller's stack pointer. */
enum cfi_method {
    CFI_UNCHANGED,
    CFI_UNDEFINED,
    CFI_AT_OFFSET,     /* stored at CFA + operand */
    CFI_IS_OFFSET,     /* equal to CFA + operand */
    CFI_IN_REGISTER,   /* in register `operand` */
    CFI_AT_EXPRESSION, /* stored where the expression, of `operand` bytes, says */
    CFI_IS_EXPRESSION,
};

struct cfi_recipe {
    enum cfi_method method;
    int32_t operand;
    const void *expression;
};

struct cfi_rule {
    /* The CFA is the expression's value if there is one, else cfa_register + cfa_offset. */
    struct cursor cfa_expression;
    uint64_t cfa_register;
    int64_t cfa_offset;
    struct cfi_recipe registers[REGISTER_COUNT];
};

/* `header` is the address of .eh_frame_hdr. */
bool cfi_find(const struct memory *memory, uintptr_t header, uintptr_t pc, struct cfi_entry *entry);

/* The entries, in order of address. */
size_t cfi_count(const struct memory *memory, uintptr_t header);
bool cfi_at(const struct memory *memory, uintptr_t header, size_t index, struct cfi_entry *entry);

/* The rule in force at `pc`. Fails on a malformed or unsupported program. */
bool cfi_rule_at(const struct cfi_entry *entry, uintptr_t pc, struct cfi_rule *rule);
