/* On AArch64, a return address may be in the link register or anywhere in its frame, and does not
 * show where the frame ends. Signal-safe.
 *
 * What helps is that a function which calls others keeps a frame record: its caller's frame pointer
 * and its own return address, side by side, with the frame pointer aimed at them. */
#include "unwind/aarch64/records.h"

#include "base/guest.h"

enum { WORD = sizeof(uintptr_t), RECORD_SIZE = 2 * WORD };

static bool find_rule(const struct search *search, uintptr_t pc, struct cfi_rule *rule)
{
    struct cfi_entry entry;
    return find_entry(search, pc, &entry) && cfi_rule_at(&entry, pc, rule);
}

/* A caller whose frame pointer is `fp`, and whose stack pointer is at least `least_sp`. Its rule
 * says where its record is in its frame, and so where the frame starts. Failing that, the stack
 * pointer stays unknown, and only orders the frames. */
__attribute__((noinline)) static struct registers
suppose_caller(const struct search *search, uintptr_t pc, uintptr_t fp, uintptr_t least_sp)
{
    struct registers caller = {.value[REGISTER_SP] = least_sp};
    registers_set(&caller, REGISTER_PC, pc);
    registers_set(&caller, REGISTER_FP, fp);
    struct cfi_rule rule;
    if (find_rule(search, pc - 1, &rule) && !rule.cfa_expression.at &&
        rule.cfa_register == REGISTER_SP && rule.registers[REGISTER_FP].method == CFI_AT_OFFSET) {
        uintptr_t sp = fp - (uintptr_t)(rule.registers[REGISTER_FP].operand + rule.cfa_offset);
        if (sp >= least_sp && stack_holds(search->unwinder->bounds, sp))
            registers_set(&caller, REGISTER_SP, sp);
    }
    return caller;
}

static bool try_caller(const struct search *search, uintptr_t pc, uintptr_t fp, uintptr_t least_sp)
{
    struct registers caller = suppose_caller(search, pc, fp, least_sp);
    return search_try(search, &caller);
}

static bool can_be_record(const struct search *search, uintptr_t address)
{
    return address >= search->frame->sp && address <= search->unwinder->bounds.high - RECORD_SIZE;
}

static bool try_record(const struct search *search, uintptr_t record)
{
    uintptr_t address = return_address_at(search, record + WORD);
    return search_can_return_to(search, address, true) &&
           try_caller(search, address, memory_word(memory_of(search), record),
                      record + RECORD_SIZE);
}

/* For a frame without an entry, whose code could not be followed to a return. */
static bool search_by_frame_pointer(const struct search *search)
{
    const struct registers *registers = search->registers;
    uintptr_t fp = registers->value[REGISTER_FP];
    uintptr_t sp = search->frame->sp;
    if (!registers_know(registers, REGISTER_FP) || !can_be_record(search, fp))
        return false;
    if (search->frame->pc == registers->value[REGISTER_PC]) {
        /* It was interrupted, and may be a leaf. The link register is then its return address, but
         * after a call of its own it points into the function itself. Only an entry for that
         * address tells the two apart. */
        uintptr_t link = code_address(registers->value[REGISTER_LINK]);
        if (!registers_know(registers, REGISTER_LINK))
            return false;
        if (search_call_before(search->unwinder, link, &(uintptr_t){0}) != CALL_NONE)
            return find_entry(search, link - 1, &(struct cfi_entry){0}) &&
                   (link == return_address_at(search, fp + WORD)
                        ? try_record(search, fp)
                        : try_caller(search, link, fp, sp));
    }
    /* If it keeps no record, the frame pointer is its caller's, and its return address is below. */
    for (uintptr_t slot = round_up(sp, WORD); slot < fp && may_go_on(search, slot); slot += WORD) {
        uintptr_t address = return_address_at(search, slot);
        bool is_in_old_record = slot > sp && memory_word(memory_of(search), slot - WORD) == fp;
        if (!is_in_old_record && search_can_return_to(search, address, false) &&
            try_caller(search, address, fp, slot + WORD))
            return true;
    }
    return try_record(search, fp);
}

/* For a frame whose rule is of no use without a register that is not known. If its own record is
 * lost too, the first that fits is taken. */
static bool search_for_record(const struct search *search, int64_t record_offset)
{
    const struct registers *registers = search->registers;
    if (registers_know(registers, REGISTER_FP)) {
        uintptr_t fp = registers->value[REGISTER_FP];
        return can_be_record(search, fp) && try_record(search, fp);
    }
    for (uintptr_t record = search->frame->sp; may_go_on(search, record + WORD); record += WORD) {
        struct registers caller = {0};
        registers_set(&caller, REGISTER_FP, memory_word(memory_of(search), record));
        registers_set(&caller, REGISTER_PC, return_address_at(search, record + WORD));
        registers_set(&caller, REGISTER_SP, record - (uintptr_t)record_offset);
        if (search_can_return_to(search, caller.value[REGISTER_PC], true) &&
            search_try(search, &caller))
            return true;
    }
    return false;
}

/* What a frame's rule lacks. The rule itself is too large to keep on the stack during a search. */
struct lack {
    enum { LACKS_ENTRY, LACKS_LINK, LACKS_BASE, LACKS_MORE } kind;
    int64_t offset; /* of the CFA from the stack pointer; or else of the record from the CFA */
};

__attribute__((noinline)) static struct lack find_lack(const struct search *search)
{
    struct cfi_rule rule;
    if (search->frame->function == 0)
        return (struct lack){LACKS_ENTRY};
    /* A frame that rests on a guess may be a stale one, and a second guess must not rescue it. */
    if (search->nesting > 0 || !find_rule(search, search->frame->pc, &rule))
        return (struct lack){LACKS_MORE};
    const struct cfi_recipe *pc = &rule.registers[REGISTER_PC];
    const struct cfi_recipe *fp = &rule.registers[REGISTER_FP];
    bool has_base = !rule.cfa_expression.at && registers_know(search->registers, rule.cfa_register);
    if (has_base && rule.cfa_register == REGISTER_SP && pc->method == CFI_IN_REGISTER &&
        search->count == 1)
        return (struct lack){LACKS_LINK, rule.cfa_offset};
    bool keeps_record = pc->method == CFI_AT_OFFSET && fp->method == CFI_AT_OFFSET &&
                        pc->operand == fp->operand + WORD;
    return (struct lack){!has_base && keeps_record ? LACKS_BASE : LACKS_MORE, fp->operand};
}

bool search_run(const struct search *search)
{
    /* The caller may be in a library that no walk has met yet. */
    unwinder_refresh(search->unwinder);
    struct lack lack = find_lack(search);
    switch (lack.kind) {
    case LACKS_ENTRY: return search_by_frame_pointer(search);
    case LACKS_LINK: return leaf_find_caller(search, search->frame->sp + (uintptr_t)lack.offset);
    case LACKS_BASE: return search_for_record(search, lack.offset);
    default: return false;
    }
}
