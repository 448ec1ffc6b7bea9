/* On x86-64, every frame has its return address on the stack, at its top. Signal-safe. */
#include "unwind/search.h"

#include "arch/x86_64/calls.h"
#include "base/macros.h"

#include "base/guest.h"

enum { WORD = sizeof(uintptr_t) };

/* The search finds all that the code would show, and libc describes a signal's frame in full. */
bool search_step_by_code(struct unwinder *unwinder, const struct native_frame *frame,
                         struct position *position)
{
    (void)unwinder, (void)frame, (void)position;
    return false;
}

static bool try_slot(const struct search *search, uintptr_t slot, bool trusts_indirect)
{
    uintptr_t address = memory_word(&search->unwinder->space->memory, slot);
    if (!search_can_return_to(search, address, trusts_indirect))
        return false;
    struct registers caller = *search->registers;
    rules_restore(search->unwinder, search->frame, slot + WORD, &caller);
    registers_set(&caller, REGISTER_SP, slot + WORD);
    registers_set(&caller, REGISTER_PC, address);
    return search_try(search, &caller);
}

bool search_run(const struct search *search)
{
    const struct unwinder *unwinder = search->unwinder;
    const struct native_frame *frame = search->frame;
    const struct registers *registers = search->registers;
    uintptr_t high = unwinder->bounds.high;
    /* A frame that rests on a guess may be a stale one, and a second guess must not rescue it: it
     * has to lack just its frame pointer, and to end where its size says. */
    bool is_doubtful = search->nesting > 0 && frame->function != 0;
    if (is_doubtful && registers_know(registers, REGISTER_FP))
        return false;
    uintptr_t trusted =
        is_doubtful ? frame->sp + arch_frame_limit(&unwinder->space->memory, frame->function)
                    : high;
    /* OpenBLAS's kernels keep their entry stack pointer in a register, above a large scratch area
     * that is full of old return addresses. */
    uintptr_t start = frame->sp;
    uintptr_t top = registers->value[REGISTER_SCRATCH_TOP];
    bool has_scratch = !frame->function && frame->module != MODULE_NONE &&
                       registers_know(registers, REGISTER_SCRATCH_TOP) && top > start && top < high;
    for (int pass = has_scratch ? 0 : 1; pass < 2; pass++) {
        uintptr_t from = round_up(pass == 0 ? top : start, WORD);
        uintptr_t to = MIN(from + (pass == 0 ? 2 * RED_ZONE : SEARCH_BYTES), high - WORD);
        for (uintptr_t slot = from; slot <= to && unwinder->guesses_left > 0; slot += WORD)
            if (try_slot(search, slot, slot <= trusted))
                return true;
    }
    return false;
}
