/* Moving a function's first instruction, to make room for a jump. No return address ever points
 * into the moved code, so exceptions and unwinders never meet it. The code changes no register and
 * no flag that the instruction does not. */
#include "arch/aarch64/disassembler.h"

enum { SCRATCH_SIZE = 16 };

static const uint32_t opcode_jump = 0x14000000;

/* What cannot be parted from the next instruction, or depends on its address in another way. */
static const struct {
    uint32_t mask;
    uint32_t value;
} fixed_instructions[] = {
    {0xffff0000, 0x00000000}, /* udf, which may be data */
    /* svc, brk: a system call may block, where an unwinder would find it in no library */
    {0xff000000, 0xd4000000},
    {0x3f800000, 0x08000000}, /* ldxr, stxr */
    {0x3b200c00, 0x19000400}, /* cpyp, setp: copying and setting memory */
    {0xfffffc00, 0x0420bc00}, /* movprfx */
    {0xff3ee000, 0x04102000}, /* movprfx with a predicate */
    {0xffffffff, 0xd50324ff}, /* pacm */
    {0xffffd800, 0xdac18000}, /* paciasppc */
    {0x7e000000, 0x74000000}, /* cbgt, whose moving could not be tested */
    {0xfc000000, 0xdc000000}, /* no load has this size */
};

struct mover {
    struct patch *patch;
    uint8_t origin; /* of the next step */
    uint8_t pushed;
};

static size_t size_so_far(const struct mover *mover)
{
    return (size_t)mover->patch->step_count * INSTRUCTION_SIZE;
}

static struct patch_step *emit(struct mover *mover, uint32_t instruction)
{
    struct patch *patch = mover->patch;
    size_t start = size_so_far(mover);
    memcpy(patch->code + start, &instruction, sizeof instruction);
    struct patch_step *step = &patch->steps[patch->step_count++];
    *step =
        (struct patch_step){(uint8_t)(start + INSTRUCTION_SIZE), 0, mover->origin, mover->pushed};
    return step;
}

static void emit_jump(struct mover *mover, uint64_t target)
{
    struct patch_step *step = emit(mover, opcode_jump);
    step->field = step->end;
    step->target = (int32_t)(target - mover->patch->address);
}

static void emit_jump_back(struct mover *mover)
{
    mover->origin = INSTRUCTION_SIZE;
    emit_jump(mover, mover->patch->address + INSTRUCTION_SIZE);
}

/* ldr xNUMBER, =address */
static void emit_pointer(struct mover *mover, uint32_t number, uint64_t address)
{
    uint32_t distance = (uint32_t)(PATCH_POINTER_OFFSET - size_so_far(mover)) / INSTRUCTION_SIZE;
    emit(mover, 0x58000000 | distance << 5 | number);
    memcpy(mover->patch->code + PATCH_POINTER_OFFSET, &address, sizeof address);
}

/* The destination may be a vector register, so the address goes in one that is borrowed. */
static void emit_load(struct mover *mover, uint32_t instruction)
{
    /* The same loads from a register, by the literal form's bits 30 and 31, and bit 26. */
    static const uint32_t loads[4][2] = {
        {0xb9400000, 0xbd400000}, /* ldr w, ldr s */
        {0xf9400000, 0xfd400000}, /* ldr x, ldr d */
        {0xb9800000, 0x3dc00000}, /* ldrsw, ldr q */
        {0xf9800000},             /* prfm */
    };
    uint32_t destination = bits(instruction, 4, 0);
    uint32_t scratch = destination == 16 ? 17 : 16;
    emit(mover, 0xf81f0fe0 | scratch); /* str scratch, [sp, -16]! */
    mover->pushed = SCRATCH_SIZE;
    emit_pointer(mover, scratch,
                 mover->patch->address +
                     (uint64_t)(signed_bits(instruction, 23, 5) * INSTRUCTION_SIZE));
    emit(mover,
         loads[bits(instruction, 31, 30)][bits(instruction, 26, 26)] | scratch << 5 | destination);
    emit(mover, 0xf84107e0 | scratch); /* ldr scratch, [sp], 16 */
    mover->pushed = 0;
}

/* Its own reach is short, so it leads to a jump. */
static void emit_branch(struct mover *mover, uint32_t instruction, uint64_t target)
{
    uint32_t field = (UINT32_C(2) << distance_top_bit(instruction)) - (1 << 5);
    emit(mover, (instruction & ~field) | 2 << 5);
    emit_jump_back(mover);
    mover->origin = 0;
    emit_jump(mover, target);
}

/* Says whether control can reach the end of what it has written. */
static bool move_instruction(struct mover *mover, uint32_t instruction)
{
    uint64_t address = mover->patch->address;
    uint64_t target = branch_target(instruction, address);
    if (is_call(instruction)) {
        emit_pointer(mover, REGISTER_LINK, address + INSTRUCTION_SIZE);
        mover->origin = INSTRUCTION_SIZE;
        emit_jump(mover, target);
    } else if (is_jump(instruction)) {
        emit_jump(mover, target);
    } else if (is_conditional_jump(instruction)) {
        emit_branch(mover, instruction, target);
    } else if (forms_address(instruction)) {
        emit_pointer(mover, bits(instruction, 4, 0), formed_address(instruction, address));
        return true;
    } else if ((instruction & 0x3b000000) == 0x18000000) { /* a load of a literal */
        emit_load(mover, instruction);
        return true;
    } else {
        emit(mover, instruction);
        return !is_register_jump(instruction) && !is_return(instruction);
    }
    return false;
}

/* An indirect call must land on the pad, where the processor checks. An instruction that signs the
 * return address is one too. */
uint64_t prologue_patch_address(const struct object *object, uint64_t start)
{
    uint32_t first = instruction_at(&object->memory, start);
    return start + (is_landing_pad(first) || is_signing(first) ? INSTRUCTION_SIZE : 0);
}

enum obstacle prologue_move(struct disassembler *disassembler, uint64_t end, struct patch *patch)
{
    if (patch->address + INSTRUCTION_SIZE > end)
        return OBSTACLE_SHORT;
    uint32_t instruction = instruction_at(&disassembler->object->memory, patch->address);
    bool is_fixed = patch->address % INSTRUCTION_SIZE != 0 || is_register_call(instruction);
    for (size_t i = 0; i < COUNT_OF(fixed_instructions); i++)
        is_fixed |= (instruction & fixed_instructions[i].mask) == fixed_instructions[i].value;
    if (is_fixed)
        return OBSTACLE_UNUSUAL;
    struct mover mover = {patch};
    if (move_instruction(&mover, instruction))
        emit_jump_back(&mover);
    return OBSTACLE_NONE;
}
