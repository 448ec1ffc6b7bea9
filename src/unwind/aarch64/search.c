/* On AArch64, a return address may be in the link register or anywhere in its frame, and does not
 * show where the frame ends. Signal-safe.
 *
 * What helps is that a function which calls others keeps a frame record: its caller's frame pointer
 * and its own return address, side by side, with the frame pointer aimed at them. */
#include "unwind/search.h"

#include "arch/aarch64/instructions.h"
#include "base/macros.h"
#include "unwind/eh_frame/cfi.h"

#include "base/guest.h"

enum {
    WORD = sizeof(uintptr_t),
    RECORD_SIZE = 2 * WORD,
    LONGEST_SCANNED_FUNCTION = 64 * 1024,
    JUMPS_FOLLOWED = 2
};

static const struct memory *memory_of(const struct search *search)
{
    return &search->unwinder->space->memory;
}

static bool find_entry(const struct search *search, uintptr_t pc, struct cfi_entry *entry)
{
    const struct module_table *modules = &search->unwinder->space->modules;
    uint32_t slot = modules_find(modules, pc);
    return slot != MODULE_NONE &&
           cfi_find(memory_of(search), modules->slots[slot].unwind_header, pc, entry);
}

static bool find_rule(const struct search *search, uintptr_t pc, struct cfi_rule *rule)
{
    struct cfi_entry entry;
    return find_entry(search, pc, &entry) && cfi_rule_at(&entry, pc, rule);
}

static uintptr_t return_address_at(const struct search *search, uintptr_t slot)
{
    return code_address(memory_word(memory_of(search), slot));
}

static bool may_go_on(const struct search *search, uintptr_t slot)
{
    const struct unwinder *unwinder = search->unwinder;
    return unwinder->guesses_left > 0 &&
           slot <= MIN(search->frame->sp + SEARCH_BYTES, unwinder->bounds.high - WORD);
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

/* The return address of the call in `function` that can have led to the frame, with its own saved
 * at `slot` when its stack pointer is `sp`. It is 0 unless there is exactly one such call. */
__attribute__((noinline)) static uintptr_t find_only_call(const struct search *search,
                                                          const struct cfi_entry *function,
                                                          uintptr_t sp, uintptr_t slot)
{
    uintptr_t found = 0;
    if (function->end - function->start > LONGEST_SCANNED_FUNCTION)
        return 0;
    for (uintptr_t pc = function->start; pc < function->end; pc += INSTRUCTION_SIZE) {
        uint32_t instruction = instruction_at(memory_of(search), pc);
        struct cfi_rule rule;
        if (!is_call(instruction) || !search_target_fits(search, branch_target(instruction, pc)) ||
            !cfi_rule_at(function, pc, &rule) ||
            rule.registers[REGISTER_PC].method != CFI_AT_OFFSET)
            continue;
        if (rule.cfa_register == REGISTER_SP &&
            sp + (uintptr_t)(rule.cfa_offset + rule.registers[REGISTER_PC].operand) != slot)
            continue;
        if (found != 0)
            return 0;
        found = pc + INSTRUCTION_SIZE;
    }
    return found;
}

/* The function that the call before `address` names, behind any stubs. */
static bool find_callee(const struct search *search, uintptr_t address, struct cfi_entry *callee)
{
    uintptr_t target;
    if (search_call_before(search->unwinder, address, &target) != CALL_DIRECT)
        return false;
    const struct module_table *modules = &search->unwinder->space->modules;
    for (int i = 0; i < JUMPS_FOLLOWED && modules_find(modules, target) != MODULE_NONE; i++)
        target = arch_follow_jump(memory_of(search), target);
    return find_entry(search, target, callee) && callee->start == target;
}

/* Of a blocked thread, the system tells only the stack pointer and the pc. If it is in a leaf, the
 * address that it will return to is then nowhere in memory. But its caller has saved its own, and
 * the call before that names the caller, whose code in turn shows where it calls the leaf. */
static bool search_for_leaf_caller(const struct search *search, uintptr_t sp)
{
    for (uintptr_t record = sp; may_go_on(search, record + WORD); record += WORD) {
        uintptr_t next_record = memory_word(memory_of(search), record);
        struct cfi_entry function;
        if (next_record <= record || !stack_holds(search->unwinder->bounds, next_record) ||
            !find_callee(search, return_address_at(search, record + WORD), &function))
            continue;
        struct registers caller = {0};
        registers_set(&caller, REGISTER_PC, find_only_call(search, &function, sp, record + WORD));
        registers_set(&caller, REGISTER_SP, sp);
        registers_set(&caller, REGISTER_FP, record);
        if (caller.value[REGISTER_PC] == 0)
            search->unwinder->guesses_left--;
        else if (search_try(search, &caller))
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
    struct lack lack = find_lack(search);
    switch (lack.kind) {
    case LACKS_ENTRY: return search_by_frame_pointer(search);
    case LACKS_LINK:
        return search_for_leaf_caller(search, search->frame->sp + (uintptr_t)lack.offset);
    case LACKS_BASE: return search_for_record(search, lack.offset);
    default: return false;
    }
}
