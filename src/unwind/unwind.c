/* The walk up a stack, and the search where a frame has no rule. Signal-safe. */
#include "unwind/unwind.h"

#include "base/macros.h"
#include "unwind/rule_cache.h"
#include "unwind/rules.h"

#include "base/guest.h"

enum {
    WORD = sizeof(uintptr_t),
    PREFETCHED_FRAMES = 256,
    /* The limits of the search for a return address. */
    SEARCH_BYTES = 64 * 1024,
    GUESSES_A_WALK = 48,
    NESTED_GUESSES = 6,
    JUMPS_FOLLOWED = 2,
    /* The dynamic linker's entry point has no rule, and runs this close to the stack's top. */
    ENTRY_FRAME_BYTES = 64,
};

uint32_t unwinder_find_module(struct unwinder *unwinder, uintptr_t pc)
{
    struct address_space *space = unwinder->space;
    for (;;) {
        uint32_t slot = modules_find(&space->modules, pc);
        if (slot != MODULE_NONE && check_module(unwinder, slot))
            return slot;
        if (unwinder->has_refreshed)
            return MODULE_NONE;
        unwinder->has_refreshed = true;
        modules_refresh(&space->modules, &space->memory, unwinder);
    }
}

/* Whether a call to `target` can have led to `frame`. */
static bool target_fits(const struct unwinder *unwinder, const struct native_frame *frame,
                        uintptr_t target)
{
    const struct address_space *space = unwinder->space;
    for (int jumps = 0; jumps <= JUMPS_FOLLOWED; jumps++) {
        uint32_t slot = modules_find(&space->modules, target);
        if (slot == MODULE_NONE)
            return false;
        /* A function without an entry can only have been entered at code without one. */
        if (frame->function ? target == frame->function
                            : slot == frame->module && target <= frame->pc &&
                                  !rules_cover(unwinder, slot, target))
            return true;
        target = arch_follow_jump(&space->memory, target);
    }
    return false;
}

/* An indirect call can have led anywhere, so it is believed only up to `trusted`. */
static bool can_return_from(struct unwinder *unwinder, const struct native_frame *frame,
                            uintptr_t place, uintptr_t trusted)
{
    const struct address_space *space = unwinder->space;
    uintptr_t address = memory_word(&space->memory, place);
    if (address < MEMORY_NULL_PAGE || stack_holds(unwinder->bounds, address))
        return false;
    uint32_t slot = modules_find(&space->modules, address);
    if (slot == MODULE_NONE || !check_module(unwinder, slot))
        return false;
    const struct module *module = &space->modules.slots[slot];
    uintptr_t target;
    enum call_kind call =
        arch_call_before(&space->memory, address, module->code_start, module->code_end, &target);
    return (call == CALL_INDIRECT && place <= trusted) ||
           (call == CALL_DIRECT && target_fits(unwinder, frame, target));
}

/* The caller's registers, supposing that `frame` keeps its return address at `slot`. */
__attribute__((noinline)) static struct position suppose_return(const struct unwinder *unwinder,
                                                                const struct native_frame *frame,
                                                                const struct registers *registers,
                                                                uintptr_t slot)
{
    struct position caller = {*registers, .rests_on_guess = true};
    rules_restore(unwinder, frame, slot + WORD, &caller.registers);
    registers_set(&caller.registers, REGISTER_SP, slot + WORD);
    registers_set(&caller.registers, REGISTER_PC, memory_word(&unwinder->space->memory, slot));
    return caller;
}

static bool walk(struct unwinder *unwinder, struct position position, size_t count, size_t limit,
                 unsigned nesting);

/* Finishes the walk from the frame before `count`, which has no usable rule. */
static bool search(struct unwinder *unwinder, const struct registers *registers, size_t count,
                   size_t limit, unsigned nesting)
{
    const struct native_frame *frame = &unwinder->frames[count - 1];
    uintptr_t high = unwinder->bounds.high;
    if (!stack_holds(unwinder->bounds, frame->sp) || nesting == NESTED_GUESSES)
        return false;
    /* A frame that rests on a guess may be a stale one, and a second guess must not rescue it: it
     * has to lack just its frame pointer, and to end where its size says. */
    bool is_doubtful = nesting > 0 && frame->function != 0;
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
        for (uintptr_t slot = from; slot <= to && unwinder->guesses_left > 0; slot += WORD) {
            if (!can_return_from(unwinder, frame, slot, trusted))
                continue;
            unwinder->guesses_left--;
            if (walk(unwinder, suppose_return(unwinder, frame, registers, slot), count, limit,
                     nesting + 1))
                return true;
        }
    }
    return false;
}

/* Appends frames from index `count` on, and says whether it got to the root or the limit. Frames
 * that rest on a guess (`nesting` > 0) are counted only then. */
static bool walk(struct unwinder *unwinder, struct position position, size_t count, size_t limit,
                 unsigned nesting)
{
    struct registers *registers = &position.registers;
    enum step_result result = STEP_DONE;
    while (result == STEP_DONE && count < limit) {
        if (position.drops_registers && !position.is_interrupted &&
            stack_holds(unwinder->bounds, registers->value[REGISTER_SP]))
            unwinder->count = count =
                rules_take_cached_steps(unwinder, registers, count, limit - 1);
        struct native_frame *frame = &unwinder->frames[count];
        *frame = (struct native_frame){
            .pc = registers->value[REGISTER_PC] - !position.is_interrupted,
            .sp = registers->value[REGISTER_SP],
        };
        result = rules_step(unwinder, frame, &position);
        /* A return address outside every module shows that the rule before it was wrong. */
        if (frame->module == MODULE_NONE && count > 0)
            return false;
        count++;
        if (nesting == 0)
            unwinder->count = count;
        atomic_signal_fence(memory_order_seq_cst);
        if (result == STEP_FAILED && unwinder->bounds.high - frame->sp <= ENTRY_FRAME_BYTES)
            result = STEP_ROOT;
    }
    if (result == STEP_FAILED)
        return !position.drops_registers && search(unwinder, registers, count, limit, nesting);
    unwinder->count = count;
    unwinder->reached_root = result == STEP_ROOT;
    return true;
}

void unwinder_warm(const struct unwinder *unwinder)
{
    for (size_t i = 0; i < MIN(unwinder->count, PREFETCHED_FRAMES); i++) {
        __builtin_prefetch((const void *)(unwinder->frames[i].sp - WORD));
        __builtin_prefetch(cache_entry(unwinder, unwinder->frames[i].pc));
    }
}

void unwinder_run(struct unwinder *unwinder, const struct registers *registers, size_t limit)
{
    struct address_space *space = unwinder->space;
    unwinder->count = 0;
    unwinder->reached_root = false;
    unwinder->guesses_left = GUESSES_A_WALK;
    unwinder->has_refreshed = false;
    memset(unwinder->checked, 0, sizeof unwinder->checked);
    if (space->modules.is_stale)
        modules_refresh(&space->modules, &space->memory, unwinder);
    limit = MIN(limit, unwinder->capacity);
    if (space->memory.view ||
        !walk(unwinder, (struct position){*registers, true, true}, 0, limit, 0))
        walk(unwinder, (struct position){*registers, true}, 0, limit, 0);
}
