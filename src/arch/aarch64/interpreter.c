/* An abstract interpreter of AArch64 code: see arch_interpret in arch/arch.h. */
#include "arch/aarch64/instructions.h"
#include "arch/linkage.h"
#include "arch/values.h"

enum {
    WORD = sizeof(uint64_t),
    LANES = 2,
    VECTOR_COUNT = 32,
    ZERO_REGISTER = 31,
    INSTRUCTION_LIMIT = 4000,
};

/* A vector's value, a word at a time. */
struct lanes {
    struct value at[LANES];
};

struct interpreter {
    struct value_memory memory;
    struct value registers[REGISTER_SP + 1];
    struct lanes vectors[VECTOR_COUNT];
};

static struct value constant(uint64_t number)
{
    return (struct value){VALUE_CONSTANT, number};
}

/* These two are for a field in which 31 is not the stack pointer. */
static struct value read_register(const struct interpreter *in, unsigned number)
{
    return number == ZERO_REGISTER ? constant(0) : in->registers[number];
}

static void write_register(struct interpreter *in, unsigned number, struct value value)
{
    if (number != ZERO_REGISTER)
        in->registers[number] = value;
}

static struct lanes load(struct interpreter *in, struct value address, unsigned size)
{
    struct lanes lanes = {0};
    for (unsigned i = 0; i < size / WORD; i++)
        lanes.at[i] = value_load(&in->memory, value_plus(address, (int64_t)i * WORD));
    return lanes;
}

static void store(struct interpreter *in, struct value address, unsigned size, struct lanes lanes)
{
    for (unsigned i = 0; i * WORD < size; i++)
        value_store(&in->memory, value_plus(address, (int64_t)i * WORD),
                    size < WORD ? (struct value){0} : lanes.at[i]);
}

static void execute_access(struct interpreter *in, const struct access *access)
{
    struct value base = in->registers[access->base];
    /* What a variable held is not the variable's address. */
    bool is_followed = base.kind != VALUE_VARIABLE;
    for (unsigned i = 0; i < access->count; i++) {
        unsigned number = access->registers[i];
        struct value address = value_plus(base, access->offset + (int64_t)i * access->size);
        if (access->is_load && access->is_vector)
            in->vectors[number] = load(in, address, access->size);
        else if (access->is_load)
            write_register(in, number, load(in, address, access->size).at[0]);
        else if (is_followed)
            store(in, address, access->size,
                  access->is_vector ? in->vectors[number]
                                    : (struct lanes){{read_register(in, number)}});
    }
    if (access->base_change != 0)
        in->registers[access->base] = value_plus(base, access->base_change);
}

/* Compilers pack neighbouring fields into one vector store, so these are the ways in which whole
 * words move into, among and out of vectors. */
static bool move_lanes(struct interpreter *in, uint32_t instruction)
{
    unsigned source = bits(instruction, 9, 5);
    unsigned lane = bits(instruction, 20, 20);
    struct lanes from = in->vectors[source];
    struct lanes other = in->vectors[bits(instruction, 20, 16)];
    struct lanes *result = &in->vectors[bits(instruction, 4, 0)];
    if ((instruction & 0xfffffc00) == 0x9e670000) /* fmov d0, x1 */
        *result = (struct lanes){{read_register(in, source), constant(0)}};
    else if ((instruction & 0xffeffc00) == 0x4e081c00) /* mov v0.d[i], x1 */
        result->at[lane] = read_register(in, source);
    else if ((instruction & 0xffefbc00) == 0x6e080400) /* mov v0.d[i], v1.d[j] */
        result->at[lane] = from.at[bits(instruction, 14, 14)];
    else if ((instruction & 0xbffffc00) == 0x0d408400) /* ld1 {v0.d}[i], [x1] */
        result->at[bits(instruction, 30, 30)] = value_load(&in->memory, in->registers[source]);
    else if ((instruction & 0xfffffc00) == 0x4e080c00) /* dup v0.2d, x1 */
        *result = (struct lanes){{read_register(in, source), read_register(in, source)}};
    else if ((instruction & 0xffe0fc00) == 0x4ea01c00 && source == bits(instruction, 20, 16))
        *result = from;                                /* mov v0.16b, v1.16b */
    else if ((instruction & 0xffe0fc00) == 0x4ec03800) /* zip1 v0.2d, v1.2d, v2.2d */
        *result = (struct lanes){{from.at[0], other.at[0]}};
    else if ((instruction & 0xffe0fc00) == 0x6e004000) /* ext v0.16b, v1.16b, v2.16b, 8 */
        *result = (struct lanes){{from.at[1], other.at[0]}};
    else if ((instruction & 0xfffffc00) == 0x9e660000) /* fmov x0, d1 */
        write_register(in, bits(instruction, 4, 0), from.at[0]);
    else
        return false;
    return true;
}

static void forget_registers(struct interpreter *in, uint64_t changed)
{
    for (unsigned number = 0; number < COUNT_OF(in->registers); number++)
        if (changed & REGISTER_BIT(number))
            in->registers[number] = (struct value){0};
}

static void forget_results(struct interpreter *in, uint32_t instruction)
{
    forget_registers(in, changed_registers(instruction));
    /* Arithmetic changes one vector, but a load may change four, and SVE's share their registers.
     */
    if (bits(instruction, 27, 25) == 7)
        in->vectors[bits(instruction, 4, 0)] = (struct lanes){0};
    else if (bits(instruction, 27, 25) == 6 || bits(instruction, 28, 25) == 2)
        memset(in->vectors, 0, sizeof in->vectors);
}

static void execute(struct interpreter *in, uint32_t instruction, uint64_t address)
{
    unsigned result = bits(instruction, 4, 0);
    struct addition addition;
    struct access access;
    if (forms_address(instruction))
        write_register(in, result, constant(formed_address(instruction, address)));
    else if (decode_addition(instruction, &addition))
        in->registers[result] = value_plus(in->registers[addition.source], addition.amount);
    else if (decode_access(instruction, &access))
        execute_access(in, &access);
    else if ((instruction & 0xff000000) == 0x58000000) /* ldr x0, label */
        write_register(
            in, result,
            value_load(&in->memory, constant(address + (uint64_t)signed_bits(instruction, 23, 5) *
                                                           INSTRUCTION_SIZE)));
    else if ((instruction & 0xffe0ffe0) == 0xaa0003e0) /* mov x0, x1 */
        write_register(in, result, read_register(in, bits(instruction, 20, 16)));
    else if ((instruction & 0x7fe00000) == 0x52800000) /* mov x0, 1 */
        write_register(in, result, constant(bits(instruction, 20, 5)));
    else if (!move_lanes(in, instruction))
        forget_results(in, instruction);
}

/* Code that is built without the PLT loads a function's address from the linker's table itself. */
static struct call_target target_of(struct interpreter *in, uint32_t instruction, uint64_t address)
{
    struct object *object = in->memory.object;
    if (is_call(instruction) || is_jump(instruction))
        return linkage_of_target(object, branch_target(instruction, address));
    struct value value = read_register(in, branch_register(instruction));
    return value.kind == VALUE_VARIABLE
               ? linkage_of_slot(object, value.number)
               : (struct call_target){value.kind == VALUE_CONSTANT ? value.number : 0};
}

static void report_call(struct interpreter *in, struct call_target target)
{
    const struct code_observer *observer = in->memory.observer;
    struct observed_call call = {target.address, target.symbol};
    memcpy(call.arguments, in->registers, sizeof call.arguments);
    if (observer->call)
        observer->call(observer->context, &call);
    /* A call preserves x19 to x29, and the stack pointer. */
    forget_registers(in, (REGISTER_BIT(19) - 1) | REGISTER_BIT(REGISTER_LINK));
    memset(in->vectors, 0, sizeof in->vectors);
}

/* To avoid erratum 843419 of the Cortex-A53, the linker moves some loads and stores out of their
 * function, and has them jump back. This gives such an instruction in place of the jump to it. */
static uint32_t fetch(const struct memory *memory, uint64_t address)
{
    uint32_t instruction = instruction_at(memory, address);
    if (!is_jump(instruction))
        return instruction;
    uint64_t target = branch_target(instruction, address);
    uint32_t moved = instruction_at(memory, target);
    uint32_t back = instruction_at(memory, target + INSTRUCTION_SIZE);
    bool is_moved = decode_access(moved, &(struct access){0}) && is_jump(back) &&
                    branch_target(back, target) == address;
    return is_moved ? moved : instruction;
}

void arch_interpret(struct object *object, uint64_t address, const struct code_observer *observer)
{
    struct extent function;
    if (!object_function_at(object, address, &function))
        return;
    struct interpreter in = {{object, observer}};
    in.registers[0].kind = VALUE_ARGUMENT;
    in.registers[REGISTER_SP].kind = VALUE_STACK;
    for (int i = 0; i < INSTRUCTION_LIMIT && address < function.end; i++) {
        uint32_t instruction = fetch(&object->memory, address);
        bool leaves = is_jump(instruction) || is_register_jump(instruction);
        if (is_jump(instruction) &&
            branch_target(instruction, address) - function.start < function.end - function.start) {
            address = branch_target(instruction, address);
            continue;
        }
        if (leaves || is_call(instruction) || is_register_call(instruction))
            report_call(&in, target_of(&in, instruction, address));
        else
            execute(&in, instruction, address);
        if (leaves || is_return(instruction) || is_trap(instruction))
            return;
        address += INSTRUCTION_SIZE;
    }
}
