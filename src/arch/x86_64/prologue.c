/* Moving a function's first instructions, to make room for a jump. No return address ever points
 * into the moved code, so exceptions and unwinders never meet it. */
#include "arch/x86_64/disassembler.h"

enum {
    LONGEST_INSTRUCTION = 15,
    FIELD_SIZE = 4,
    OPCODE_JUMP = 0xe9,
    OPCODE_TWO_BYTES = 0x0f,
    SHORT_BRANCHES = 0x70,
    NEAR_BRANCHES = 0x80,
    CONDITION_MASK = 0x0f,
    /* Turns the ModRM byte of `call r/m` into that of `jmp r/m`. */
    CALL_TO_JUMP = (0x2 ^ 0x4) << 3,
};

static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};

static bool is_in_group(const struct disassembler *disassembler, unsigned group)
{
    return cs_insn_group(disassembler->handle, disassembler->instruction, group);
}

struct mover {
    struct disassembler *disassembler;
    struct patch *patch;
    uint64_t origin; /* of the instruction that is being moved */
    uint8_t pushed;
    bool has_failed;
};

/* `field` is where the instruction holds the distance to `target`, or 0. */
static void emit(struct mover *mover, const void *bytes, size_t size, size_t field, uint64_t target)
{
    struct patch *patch = mover->patch;
    size_t start = patch->step_count > 0 ? patch->steps[patch->step_count - 1].end : 0;
    int64_t distance = field ? (int64_t)(target - patch->address) : 0;
    mover->has_failed |= patch->step_count == PATCH_STEP_LIMIT || start + size > PATCH_CODE_LIMIT ||
                         distance != (int32_t)distance;
    if (mover->has_failed)
        return;
    memcpy(patch->code + start, bytes, size);
    patch->steps[patch->step_count++] = (struct patch_step){
        (uint8_t)(start + size), (uint8_t)(field ? start + field + FIELD_SIZE : 0),
        (uint8_t)(mover->origin - patch->address), mover->pushed, (int32_t)distance};
}

static void emit_jump(struct mover *mover, uint64_t target)
{
    emit(mover, (uint8_t[PATCH_JUMP_SIZE]){OPCODE_JUMP}, PATCH_JUMP_SIZE, 1, target);
}

/* The current instruction, or a variant of it, with any operand that is relative to %rip. */
static void emit_copy(struct mover *mover, const uint8_t *bytes)
{
    const cs_insn *instruction = mover->disassembler->instruction;
    const cs_x86 *detail = &instruction->detail->x86;
    size_t field = 0;
    uint64_t target = 0;
    for (const cs_x86_op *operand = detail->operands; operand < detail->operands + detail->op_count;
         operand++) {
        unsigned base = operand->type == X86_OP_MEM ? operand->mem.base : X86_REG_INVALID;
        mover->has_failed |= base == X86_REG_EIP || (mover->pushed && base == X86_REG_RSP);
        if (base != X86_REG_RIP)
            continue;
        /* Such an operand has no SIB byte. */
        field = detail->encoding.modrm_offset + 1;
        target = instruction->address + instruction->size + (uint64_t)operand->mem.disp;
        int32_t held = (int32_t)operand->mem.disp;
        mover->has_failed |=
            field + FIELD_SIZE > instruction->size || memcmp(bytes + field, &held, FIELD_SIZE) != 0;
    }
    emit(mover, bytes, instruction->size, field, target);
}

/* Pushes the address that the call would have, and jumps. It changes no register and no flag. */
static void emit_call(struct mover *mover)
{
    static const struct {
        uint8_t size;
        uint8_t bytes[7];
        uint8_t field;
        uint8_t pushed_after;
    } steps[] = {
        {1, {0x50}, 0, 8},                          /* push %rax */
        {1, {0x50}, 0, 16},                         /* push %rax */
        {7, {0x48, 0x8d, 0x05}, 3, 16},             /* lea return(%rip), %rax */
        {5, {0x48, 0x89, 0x44, 0x24, 0x08}, 0, 16}, /* mov %rax, 8(%rsp) */
        {1, {0x58}, 0, 8},                          /* pop %rax */
    };
    const cs_insn *call = mover->disassembler->instruction;
    uint64_t next = call->address + call->size;
    mover->has_failed |= call->id != X86_INS_CALL || next < mover->patch->address + PATCH_JUMP_SIZE;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        emit(mover, steps[i].bytes, steps[i].size, steps[i].field, next);
        mover->pushed = steps[i].pushed_after;
    }
    uint64_t target = disassembler_target(mover->disassembler);
    if (target != 0) {
        emit_jump(mover, target);
        return;
    }
    uint8_t jump[LONGEST_INSTRUCTION];
    memcpy(jump, call->bytes, call->size);
    jump[call->detail->x86.encoding.modrm_offset] ^= CALL_TO_JUMP;
    emit_copy(mover, jump);
}

static void emit_branch(struct mover *mover, uint64_t target)
{
    const uint8_t *opcode = mover->disassembler->instruction->detail->x86.opcode;
    bool is_near = opcode[0] == OPCODE_TWO_BYTES && (opcode[1] & ~CONDITION_MASK) == NEAR_BRANCHES;
    mover->has_failed |= !is_near && (opcode[0] & ~CONDITION_MASK) != SHORT_BRANCHES;
    uint8_t branch[2 + FIELD_SIZE] = {OPCODE_TWO_BYTES,
                                      NEAR_BRANCHES | (opcode[is_near] & CONDITION_MASK)};
    emit(mover, branch, sizeof branch, 2, target);
}

/* Says whether control can reach the instruction after it. */
static bool move_instruction(struct mover *mover)
{
    const cs_insn *instruction = mover->disassembler->instruction;
    uint64_t target = disassembler_target(mover->disassembler);
    if (is_in_group(mover->disassembler, CS_GRP_CALL)) {
        emit_call(mover);
        return false;
    }
    /* A system call may block, and an unwinder outside the process would find it in no library. */
    mover->has_failed |= is_in_group(mover->disassembler, CS_GRP_INT);
    if (target == 0)
        emit_copy(mover, instruction->bytes);
    else if (instruction->id == X86_INS_JMP)
        emit_jump(mover, target);
    else
        emit_branch(mover, target);
    return instruction->id != X86_INS_JMP && instruction->id != X86_INS_RET;
}

/* Whether the bytes from `end` to `needed` only align the next function. */
static bool is_padding(struct disassembler *disassembler, uint64_t end, uint64_t needed)
{
    for (uint64_t at = end; at < needed; at += disassembler->instruction->size) {
        struct extent other;
        if (object_function_at(disassembler->object, at, &other) ||
            !disassembler_read(disassembler, at, round_up(end, 16)) ||
            (disassembler->instruction->id != X86_INS_NOP &&
             disassembler->instruction->id != X86_INS_INT3))
            return false;
    }
    return true;
}

enum obstacle prologue_move(struct disassembler *disassembler, uint64_t end, struct patch *patch)
{
    uint64_t needed = patch->address + PATCH_JUMP_SIZE;
    struct mover mover = {disassembler, patch, patch->address};
    bool goes_on = true;
    for (; goes_on && mover.origin < MIN(needed, end);
         mover.origin += disassembler->instruction->size) {
        if (!disassembler_read(disassembler, mover.origin, end))
            return OBSTACLE_UNUSUAL;
        goes_on = move_instruction(&mover);
    }
    if (goes_on)
        emit_jump(&mover, mover.origin);
    if (mover.origin < needed && (goes_on || !is_padding(disassembler, mover.origin, needed)))
        return OBSTACLE_SHORT;
    return mover.has_failed ? OBSTACLE_UNUSUAL : OBSTACLE_NONE;
}

/* An indirect call must land on the marker, where the processor checks. */
uint64_t prologue_patch_address(const struct object *object, uint64_t start)
{
    const void *first = memory_view(&object->memory, start, sizeof endbr64);
    return start + (first && memcmp(first, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0);
}
