/* The unwinder for .eh_frame tables. Signal-safe. */
#include "unwind/unwind.h"

#include "base/macros.h"
#include "unwind/eh_frame/step.h"

#include "base/guest.h"

enum {
    WORD = sizeof(uintptr_t),
    SLOT_BITS = 32,
    PREFETCHED_FRAMES = 256,
    /* The limits of the search for a return address. */
    SEARCH_BYTES = 64 * 1024,
    GUESSES_A_WALK = 48,
    NESTED_GUESSES = 6,
    JUMPS_FOLLOWED = 2,
    /* The dynamic linker's entry point has no rule, and runs this close to the stack's top. */
    ENTRY_FRAME_BYTES = 64,
};

static struct stack_reader reader_of(const struct unwinder *unwinder)
{
    return (struct stack_reader){&unwinder->space->memory, unwinder->bounds};
}

/* Whether the library in `slot` is still mapped. Each is looked at once a walk. */
static bool check_module(struct unwinder *unwinder, uint32_t slot)
{
    struct address_space *space = unwinder->space;
    uint64_t bit = UINT64_C(1) << slot % 64;
    if (unwinder->checked[slot / 64] & bit)
        return true;
    if (!module_is_present(&space->modules.slots[slot], &space->memory)) {
        space->modules.is_stale = true;
        return false;
    }
    unwinder->checked[slot / 64] |= bit;
    return true;
}

static uint32_t find_module(struct unwinder *unwinder, uintptr_t pc)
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

static struct cached_rule *cache_entry(const struct unwinder *unwinder, uintptr_t pc)
{
    return &unwinder->space->rules[pc * 0x9e3779b97f4a7c15U >> (64 - RULE_CACHE_BITS)];
}

#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

/* Whether the library that a cached rule is from is still there. */
static inline bool is_current(struct unwinder *unwinder, uint64_t place)
{
    const struct module *module = &unwinder->space->modules.slots[place % MODULE_LIMIT];
    return module->serial == place >> SLOT_BITS &&
           (module->is_permanent || check_module(unwinder, place % MODULE_LIMIT));
}

/* The packed rule for the frame's pc, with its module and function filled in; or 0. */
static uint64_t cache_get(struct unwinder *unwinder, struct native_frame *frame)
{
    struct cached_rule *entry = cache_entry(unwinder, frame->pc);
    uint64_t packed = LOAD(entry->packed);
    uint64_t place = LOAD(entry->place);
    uint64_t function = LOAD(entry->function);
    if (packed == 0 || (LOAD(entry->check) ^ packed ^ place ^ function) != frame->pc ||
        !is_current(unwinder, place))
        return 0;
    frame->module = (uint32_t)place;
    frame->function = function;
    return packed;
}

static void cache_put(struct unwinder *unwinder, const struct native_frame *frame, uint64_t packed)
{
    struct cached_rule *entry = cache_entry(unwinder, frame->pc);
    uint64_t serial = unwinder->space->modules.slots[frame->module].serial;
    uint64_t place = serial << SLOT_BITS | frame->module;
    STORE(entry->packed, packed);
    STORE(entry->place, place);
    STORE(entry->function, frame->function);
    STORE(entry->check, frame->pc ^ packed ^ place ^ frame->function);
}

static bool find_entry(const struct unwinder *unwinder, uint32_t slot, uintptr_t pc,
                       struct cfi_entry *entry)
{
    const struct address_space *space = unwinder->space;
    return slot != MODULE_NONE &&
           cfi_find(&space->memory, space->modules.slots[slot].unwind_header, pc, entry);
}

/* Where a walk stands. Only an interrupted frame's pc is exact; a caller's is a return address,
 * which may already belong to the next line or function. */
struct position {
    struct registers registers;
    bool is_interrupted;
    bool drops_registers; /* registers may be dropped, and so a step that fails is no cause for a
                           * search
                           */
};

__attribute__((noinline)) static enum step_result
step_uncached(struct unwinder *unwinder, struct native_frame *frame, struct position *position)
{
    struct stack_reader reader = reader_of(unwinder);
    struct cfi_entry entry;
    struct cfi_rule rule;
    frame->module = find_module(unwinder, frame->pc);
    if (!find_entry(unwinder, frame->module, frame->pc, &entry))
        return STEP_FAILED;
    frame->function = entry.start;
    if (!cfi_rule_at(&entry, frame->pc, &rule))
        return STEP_FAILED;
    uint64_t packed = entry.is_signal_frame ? 0 : step_pack(&rule);
    if (packed) {
        cache_put(unwinder, frame, packed);
        return step_apply_packed(&reader, packed, &position->registers);
    }
    position->is_interrupted = entry.is_signal_frame;
    uintptr_t cfa = step_find_cfa(&reader, &rule, &position->registers);
    return step_apply(&reader, &rule, cfa, &position->registers);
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
        struct cfi_entry entry;
        if (frame->function ? target == frame->function
                            : slot == frame->module && target <= frame->pc &&
                                  !find_entry(unwinder, slot, target, &entry))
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
__attribute__((noinline)) static struct position
suppose_return(const struct unwinder *unwinder, const struct native_frame *frame, uintptr_t slot)
{
    struct stack_reader reader = reader_of(unwinder);
    struct position caller = {0};
    registers_set(&caller.registers, REGISTER_SP, frame->sp);
    struct cfi_entry entry;
    struct cfi_rule rule;
    if (find_entry(unwinder, frame->module, frame->pc, &entry) &&
        cfi_rule_at(&entry, frame->pc, &rule))
        step_apply(&reader, &rule, slot + WORD, &caller.registers);
    registers_set(&caller.registers, REGISTER_SP, slot + WORD);
    registers_set(&caller.registers, REGISTER_PC, memory_word(reader.memory, slot));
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
            if (walk(unwinder, suppose_return(unwinder, frame, slot), count, limit, nesting + 1))
                return true;
        }
    }
    return false;
}

/* Most of a walk in this process is a run of cached rules that need only the stack and frame
 * pointers. This takes such a run, and drops the other registers. Returns the new count. */
static size_t take_cached_steps(struct unwinder *unwinder, struct registers *registers,
                                size_t count, size_t limit)
{
    uintptr_t pc = registers->value[REGISTER_PC] - 1;
    uintptr_t sp = registers->value[REGISTER_SP];
    uintptr_t fp = registers_know(registers, REGISTER_FP) ? registers->value[REGISTER_FP] : 0;
    uintptr_t high = unwinder->bounds.high;
    struct native_frame *frames = unwinder->frames;
    size_t first = count;
    for (uint64_t checked = 0; count < limit; count++) {
        struct cached_rule *entry = cache_entry(unwinder, pc);
        uint64_t packed = LOAD(entry->packed);
        uint64_t place = LOAD(entry->place);
        uint64_t function = LOAD(entry->function);
        uint64_t base = packed >> PACKED_CFA_REGISTER_SHIFT & PACKED_CFA_REGISTER_MASK;
        if ((LOAD(entry->check) ^ packed ^ place ^ function) != pc ||
            (place != checked && !is_current(unwinder, place)))
            break;
        checked = place;
        uintptr_t cfa = sp + (packed >> PACKED_CFA_OFFSET_SHIFT);
        if (__builtin_expect(base != REGISTER_SP, false))
            cfa = base == REGISTER_FP ? fp + (packed >> PACKED_CFA_OFFSET_SHIFT) : 0;
        if (cfa <= sp || cfa > high)
            break;
        frames[count] = (struct native_frame){pc, sp, function, (uint32_t)place};
        uintptr_t slot = packed >> PACKED_FP_SHIFT & PACKED_SLOT_MASK;
        uintptr_t saved = *(const uintptr_t *)(cfa - MAX(slot, 1) * WORD);
        fp = slot ? saved : fp;
        pc = *(const uintptr_t *)(cfa - WORD) - 1;
        sp = cfa;
    }
    if (count > first) {
        registers->known = 0;
        registers_set(registers, REGISTER_PC, pc + 1);
        registers_set(registers, REGISTER_SP, sp);
        if (fp != 0)
            registers_set(registers, REGISTER_FP, fp);
    }
    return count;
}

/* Appends frames from index `count` on, and says whether it got to the root or the limit. Frames
 * that rest on a guess (`nesting` > 0) are counted only then. */
static bool walk(struct unwinder *unwinder, struct position position, size_t count, size_t limit,
                 unsigned nesting)
{
    struct stack_reader reader = reader_of(unwinder);
    struct registers *registers = &position.registers;
    enum step_result result = STEP_DONE;
    while (result == STEP_DONE && count < limit) {
        if (position.drops_registers && !position.is_interrupted &&
            stack_holds(unwinder->bounds, registers->value[REGISTER_SP]))
            unwinder->count = count = take_cached_steps(unwinder, registers, count, limit - 1);
        struct native_frame *frame = &unwinder->frames[count];
        *frame = (struct native_frame){
            .pc = registers->value[REGISTER_PC] - !position.is_interrupted,
            .sp = registers->value[REGISTER_SP],
        };
        position.is_interrupted = false;
        uint64_t packed = cache_get(unwinder, frame);
        result = packed ? step_apply_packed(&reader, packed, registers)
                        : step_uncached(unwinder, frame, &position);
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

static bool find_rule(const struct object *object, uint64_t address, struct cfi_rule *rule)
{
    struct cfi_entry entry;
    return object->module.unwind_header != 0 &&
           cfi_find(&object->memory, object->module.unwind_header, address, &entry) &&
           !entry.is_signal_frame && cfi_rule_at(&entry, address, rule);
}

bool unwind_is_function_start(const struct object *object, uint64_t address)
{
    struct cfi_rule rule;
    return find_rule(object, address, &rule) && !rule.cfa_expression.at &&
           rule.cfa_register == REGISTER_SP && rule.cfa_offset == WORD &&
           rule.registers[REGISTER_PC].method == CFI_AT_OFFSET;
}

bool unwind_is_root(const struct object *object, uint64_t address)
{
    struct cfi_rule rule;
    return find_rule(object, address, &rule) && rule.registers[REGISTER_PC].method == CFI_UNDEFINED;
}
