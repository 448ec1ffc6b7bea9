/* The caller of a leaf, without the link register. Signal-safe.
 *
 * Of a blocked thread, the system tells only the stack pointer and the pc. If it is in a leaf, the
 * address that it will return to is then nowhere in memory. But the caller has saved its own. The
 * call before that names the caller, whose code in turn shows where it calls the leaf. A caller
 * that was reached through a pointer cannot be named, and the stack then has a gap. */
#include "arch/aarch64/instructions.h"
#include "unwind/aarch64/records.h"

#include "base/guest.h"

enum { WORD = sizeof(uintptr_t), LONGEST_FUNCTION = 64 * 1024, JUMPS_FOLLOWED = 2 };

/* The calls that can have led to the leaf, from a frame at `sp` that has its record at `record`. */
struct callers {
    const struct search *search;
    uintptr_t sp;
    uintptr_t record;
    unsigned count;
    uintptr_t return_address; /* of the last */
    uintptr_t function;       /* likewise */
    bool are_in_one_function;
};

/* The function that a branch to `target` enters, behind any stubs. */
static bool find_function(const struct search *search, uintptr_t target, struct cfi_entry *function)
{
    const struct module_table *modules = &search->unwinder->space->modules;
    for (int i = 0; i < JUMPS_FOLLOWED && modules_find(modules, target) != MODULE_NONE; i++)
        target = arch_follow_jump(memory_of(search), target);
    return find_entry(search, target, function) && function->start == target &&
           function->end - function->start <= LONGEST_FUNCTION;
}

__attribute__((noinline)) static bool
has_record_there(const struct callers *callers, const struct cfi_entry *function, uintptr_t pc)
{
    struct cfi_rule rule;
    const struct cfi_recipe *saved = &rule.registers[REGISTER_PC];
    if (!cfi_rule_at(function, pc, &rule) || saved->method != CFI_AT_OFFSET)
        return false;
    uintptr_t base = rule.cfa_register == REGISTER_SP ? callers->sp : callers->record;
    return base + (uintptr_t)(rule.cfa_offset + saved->operand) == callers->record + WORD;
}

/* The function that was called may have left its place to another, by a tail call. */
static void note_calls(struct callers *callers, uintptr_t target, bool follows_tail_calls)
{
    const struct search *search = callers->search;
    struct cfi_entry function;
    if (!find_function(search, target, &function))
        return;
    for (uintptr_t pc = function.start; pc < function.end; pc += INSTRUCTION_SIZE) {
        uint32_t instruction = instruction_at(memory_of(search), pc);
        uintptr_t next = branch_target(instruction, pc);
        if (is_jump(instruction) && follows_tail_calls &&
            (next < function.start || next >= function.end))
            note_calls(callers, next, false);
        if (!is_call(instruction) || !search_target_fits(search, next) ||
            !has_record_there(callers, &function, pc) ||
            callers->return_address == pc + INSTRUCTION_SIZE)
            continue;
        callers->are_in_one_function &= callers->count == 0 || callers->function == function.start;
        callers->count++;
        callers->return_address = pc + INSTRUCTION_SIZE;
        callers->function = function.start;
    }
}

/* If a function has several such calls, they all lead on to the same stack. Which of them it is at
 * cannot be told, so its frame is placed at its start. */
static bool try_callers(const struct callers *callers)
{
    const struct search *search = callers->search;
    struct registers caller = {0};
    registers_set(&caller, REGISTER_PC, callers->return_address);
    registers_set(&caller, REGISTER_SP, callers->sp);
    registers_set(&caller, REGISTER_FP, callers->record);
    if (!search_try(search, &caller))
        return false;
    if (callers->count > 1 && search->count < search->limit)
        search->unwinder->frames[search->count].pc = callers->function;
    return true;
}

bool leaf_find_caller(const struct search *search, uintptr_t sp)
{
    struct unwinder *unwinder = search->unwinder;
    for (uintptr_t record = sp; may_go_on(search, record + WORD); record += WORD) {
        uintptr_t next_record = memory_word(memory_of(search), record);
        uintptr_t target;
        if (next_record <= record || !stack_holds(unwinder->bounds, next_record) ||
            search_call_before(unwinder, return_address_at(search, record + WORD), &target) !=
                CALL_DIRECT)
            continue;
        struct callers callers = {search, sp, record, .are_in_one_function = true};
        note_calls(&callers, target, true);
        if (callers.count == 0 || !callers.are_in_one_function)
            unwinder->guesses_left--;
        else if (try_callers(&callers))
            return true;
    }
    return false;
}
