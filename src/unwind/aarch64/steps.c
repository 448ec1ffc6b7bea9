/* The steps that AArch64's code shows without an unwind entry: out of a signal's frame, a linker's
 * stub, the vDSO or a hand-written kernel. Signal-safe. */
#include "arch/aarch64/frame_layout.h"
#include "arch/aarch64/instructions.h"
#include "unwind/search.h"

#include "base/guest.h"

enum {
    WORD = sizeof(uintptr_t),
    /* The kernel's rt_sigframe is a siginfo and a ucontext. The context has x0 to x30, sp and pc
     * this far into it, after the address of a fault. */
    SIGNAL_REGISTERS_OFFSET = 128 + 176 + WORD,
};

/* A handler returns to `mov x8, #__NR_rt_sigreturn; svc #0`. Linux has no entry for that, or before
 * version 5.8 one that loses the function which was interrupted. */
static bool is_signal_return(const struct memory *memory, const struct module *module, uintptr_t pc)
{
    static const uint32_t code[] = {0xd2801168, 0xd4000001};
    uintptr_t start = pc - (instruction_at(memory, pc) == code[1] ? INSTRUCTION_SIZE : 0);
    return start >= module->code_start && start + sizeof code <= module->code_end &&
           instruction_at(memory, start) == code[0] &&
           instruction_at(memory, start + INSTRUCTION_SIZE) == code[1];
}

static bool leave_signal_frame(const struct memory *memory, struct position *position)
{
    struct registers *registers = &position->registers;
    if (!memory_copy(memory, registers->value[REGISTER_SP] + SIGNAL_REGISTERS_OFFSET,
                     registers->value, sizeof registers->value))
        return false;
    registers->known = REGISTER_BIT(REGISTER_COUNT) - 1;
    position->is_interrupted = true;
    return true;
}

/* Sets register `number` of the caller, if what it comes from is known. */
static bool restore(const struct unwinder *unwinder, const struct registers *registers,
                    struct origin origin, unsigned number, struct registers *caller)
{
    if (origin.kind == ORIGIN_UNKNOWN || !registers_know(registers, origin.base))
        return false;
    uintptr_t value = registers->value[origin.base] + (uintptr_t)origin.offset;
    uintptr_t sp = registers->value[REGISTER_SP];
    if (origin.kind == ORIGIN_STORED) {
        bool is_outside = stack_holds(unwinder->bounds, sp) &&
                          (value < sp || value > unwinder->bounds.high - WORD);
        if (is_outside || !memory_copy(&unwinder->space->memory, value, &value, WORD))
            return false;
    }
    registers_set(caller, number, number == REGISTER_PC ? code_address(value) : value);
    return true;
}

bool search_step_by_code(struct unwinder *unwinder, const struct native_frame *frame,
                         struct position *position)
{
    const struct memory *memory = &unwinder->space->memory;
    struct registers *registers = &position->registers;
    uintptr_t pc = registers->value[REGISTER_PC];
    /* Outside every library, only the place where a thread was interrupted is surely code. */
    struct module anywhere = {.code_start = MEMORY_NULL_PAGE, .code_end = INTPTR_MAX};
    const struct module *module =
        frame->module == MODULE_NONE ? &anywhere : &unwinder->space->modules.slots[frame->module];
    if ((frame->module == MODULE_NONE && frame->pc != pc) || pc % INSTRUCTION_SIZE != 0 ||
        pc < module->code_start || pc >= module->code_end)
        return false;
    if (is_signal_return(memory, module, pc))
        return registers_know(registers, REGISTER_SP) && leave_signal_frame(memory, position);

    struct frame_layout layout;
    struct registers caller = {0};
    if (frame->function != 0 ||
        !frame_layout_find(memory, pc, module->code_start, module->code_end, &layout) ||
        !restore(unwinder, registers, layout.sp, REGISTER_SP, &caller) ||
        !restore(unwinder, registers, layout.pc, REGISTER_PC, &caller) ||
        caller.value[REGISTER_SP] < frame->sp + (layout.pc.kind == ORIGIN_STORED) ||
        unwinder_find_module(unwinder, caller.value[REGISTER_PC] - 1) == MODULE_NONE ||
        search_call_before(unwinder, caller.value[REGISTER_PC], &(uintptr_t){0}) == CALL_NONE)
        return false;
    restore(unwinder, registers, layout.fp, REGISTER_FP, &caller);
    *registers = caller;
    return true;
}
