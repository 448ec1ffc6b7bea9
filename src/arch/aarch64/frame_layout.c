/* Signal-safe. */
#include "arch/aarch64/frame_layout.h"

#include "arch/aarch64/instructions.h"
#include "base/macros.h"

#include "base/guest.h"

enum {
    WORD = sizeof(uintptr_t),
    INSTRUCTION_LIMIT = 4096,
    FORK_LIMIT = 16,
    JUMP_LIMIT = 32,
    PLT_HEAD_SIZE = 5 * INSTRUCTION_SIZE,
    /* The frame pointer, the link register and the stack pointer, which have consecutive numbers.
     */
    FOLLOWED_COUNT = 3,
    SAVED_COUNT = 2, /* the first two of them */
};

struct path {
    uintptr_t pc;
    struct origin registers[FOLLOWED_COUNT];
    /* Where the path has itself saved each, and the value that it had. */
    struct origin places[SAVED_COUNT];
    struct origin saved[SAVED_COUNT];
};

struct explorer {
    struct path path;
    struct path forks[FORK_LIMIT]; /* the latest of the ways not taken, in a ring */
    unsigned fork_end;
    unsigned fork_count;
    uintptr_t jumps[JUMP_LIMIT]; /* the backward jumps that have been taken */
    unsigned jump_count;
};

enum outcome { GOES_ON, RETURNS, IS_LOST };

static struct origin get(const struct path *path, unsigned number)
{
    return number >= REGISTER_FP ? path->registers[number - REGISTER_FP] : (struct origin){0};
}

static void set(struct path *path, unsigned number, struct origin origin)
{
    if (number >= REGISTER_FP)
        path->registers[number - REGISTER_FP] = origin;
}

static struct origin plus(struct origin origin, int64_t amount)
{
    origin.offset += amount;
    return origin.kind == ORIGIN_SUM ? origin : (struct origin){0};
}

static struct origin load(const struct path *path, struct origin address)
{
    if (address.kind != ORIGIN_SUM)
        return (struct origin){0};
    for (unsigned i = 0; i < SAVED_COUNT; i++)
        if (path->places[i].kind == ORIGIN_SUM && path->places[i].base == address.base &&
            path->places[i].offset == address.offset)
            return path->saved[i];
    return (struct origin){ORIGIN_STORED, address.base, address.offset};
}

static void execute_access(struct path *path, const struct access *access)
{
    struct origin base = get(path, access->base);
    for (unsigned i = 0; i < access->count && !access->is_vector; i++) {
        unsigned number = access->registers[i];
        if (number != REGISTER_FP && number != REGISTER_LINK)
            continue;
        struct origin address = plus(base, access->offset + (int64_t)i * WORD);
        bool is_on_stack = address.kind == ORIGIN_SUM && access->size == WORD;
        if (access->is_load) {
            set(path, number, is_on_stack ? load(path, address) : (struct origin){0});
        } else if (is_on_stack) {
            path->places[number - REGISTER_FP] = address;
            path->saved[number - REGISTER_FP] = get(path, number);
        }
    }
    if (access->base_change != 0)
        set(path, access->base, plus(base, access->base_change));
}

static void execute(struct path *path, uint32_t instruction)
{
    struct addition addition;
    struct access access;
    if (decode_addition(instruction, &addition)) {
        set(path, addition.result, plus(get(path, addition.source), addition.amount));
    } else if (decode_access(instruction, &access)) {
        execute_access(path, &access);
    } else {
        uint64_t changed = changed_registers(instruction);
        for (unsigned number = REGISTER_FP; number <= REGISTER_SP; number++)
            if (changed & REGISTER_BIT(number))
                set(path, number, (struct origin){0});
    }
}

/* Taking each backward jump only once keeps a path out of loops. */
static bool may_jump_back(struct explorer *explorer, uintptr_t pc)
{
    for (unsigned i = 0; i < explorer->jump_count; i++)
        if (explorer->jumps[i] == pc)
            return false;
    if (explorer->jump_count == JUMP_LIMIT)
        return false;
    explorer->jumps[explorer->jump_count++] = pc;
    return true;
}

/* Of the two ways on from a condition, the later in the code is mostly nearer to the return. */
static void fork_path(struct explorer *explorer, uintptr_t target)
{
    struct path *path = &explorer->path;
    if (target < path->pc && !may_jump_back(explorer, path->pc))
        return;
    struct path *other = &explorer->forks[explorer->fork_end++ % FORK_LIMIT];
    explorer->fork_count = MIN(explorer->fork_count + 1, FORK_LIMIT);
    *other = *path;
    other->pc = MIN(path->pc, target);
    path->pc = MAX(path->pc, target);
}

/* Stubs and tail calls jump by x16 or x17. Any other jump may be a switch, inside the frame. */
static enum outcome jump_by_register(const struct memory *memory, struct path *path,
                                     uint32_t instruction)
{
    if (branch_register(instruction) != 16 && branch_register(instruction) != 17)
        return IS_LOST;
    /* The head of the PLT starts with `stp x16, x30, [sp, -16]!`, which the loader undoes. */
    if (instruction_at(memory, path->pc - PLT_HEAD_SIZE) == 0xa9bf7bf0)
        set(path, REGISTER_SP, plus(get(path, REGISTER_SP), 2 * (int64_t)WORD));
    return RETURNS;
}

static enum outcome advance(const struct memory *memory, struct explorer *explorer)
{
    struct path *path = &explorer->path;
    uintptr_t pc = path->pc;
    uint32_t instruction = instruction_at(memory, pc);
    path->pc += INSTRUCTION_SIZE;
    if (is_return(instruction))
        return branch_register(instruction) == REGISTER_LINK ? RETURNS : IS_LOST;
    if (is_register_jump(instruction))
        return jump_by_register(memory, path, instruction);
    if (is_trap(instruction))
        return IS_LOST;
    if (is_jump(instruction)) {
        path->pc = branch_target(instruction, pc);
        return path->pc > pc || may_jump_back(explorer, pc) ? GOES_ON : IS_LOST;
    }
    if (is_conditional_jump(instruction)) {
        fork_path(explorer, branch_target(instruction, pc));
    } else if (is_call(instruction) || is_register_call(instruction)) {
        set(path, REGISTER_LINK, (struct origin){0});
    } else {
        execute(path, instruction);
    }
    /* After a call that never returns, a path runs on into the next function. That then saves a
     * link register which holds nothing. */
    const unsigned link = REGISTER_LINK - REGISTER_FP;
    bool has_saved_nothing =
        path->places[link].kind != ORIGIN_UNKNOWN && path->saved[link].kind == ORIGIN_UNKNOWN;
    return has_saved_nothing ? IS_LOST : GOES_ON;
}

/* A frame is undone, never left larger; and what was saved in it lies inside it. */
static bool is_consistent(const struct frame_layout *layout)
{
    if (layout->sp.kind != ORIGIN_SUM || layout->sp.base == REGISTER_LINK || layout->sp.offset < 0)
        return false;
    if (layout->pc.kind == ORIGIN_SUM)
        return layout->pc.base == REGISTER_LINK && layout->pc.offset == 0;
    return layout->pc.kind == ORIGIN_STORED && layout->pc.base != REGISTER_LINK &&
           layout->pc.offset >= 0 &&
           (layout->pc.base != layout->sp.base || layout->pc.offset < layout->sp.offset);
}

bool frame_layout_find(const struct memory *memory, uintptr_t pc, uintptr_t code_start,
                       uintptr_t code_end, struct frame_layout *layout)
{
    struct explorer explorer = {{pc}};
    struct path *path = &explorer.path;
    for (unsigned number = REGISTER_FP; number <= REGISTER_SP; number++)
        set(path, number, (struct origin){ORIGIN_SUM, number});
    for (int i = 0; i < INSTRUCTION_LIMIT; i++) {
        bool is_code = path->pc >= code_start && path->pc <= code_end - INSTRUCTION_SIZE;
        enum outcome outcome = is_code ? advance(memory, &explorer) : IS_LOST;
        if (outcome == GOES_ON)
            continue;
        *layout = (struct frame_layout){get(path, REGISTER_FP), get(path, REGISTER_LINK),
                                        get(path, REGISTER_SP)};
        if (outcome == RETURNS && is_consistent(layout))
            return true;
        if (explorer.fork_count == 0)
            break;
        explorer.fork_count--;
        *path = explorer.forks[--explorer.fork_end % FORK_LIMIT];
    }
    return false;
}
