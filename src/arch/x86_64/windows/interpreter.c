/* arch_interpret (see arch/arch.h) for Windows' calling convention, without a disassembler. It
 * stops at the first instruction that it does not know. */
#include "arch/values.h"
#include "arch/x86_64/windows/decoder.h"

enum { WORD = sizeof(uint64_t), LANES = 2, INSTRUCTION_LIMIT = 4000, STUB_SIZE = 6 };
enum { RAX = 0, RCX = 1, RDX = 2, RSP = 4, R8 = 8, R9 = 9, R10 = 10, R11 = 11 };
enum { CHANGED_VECTORS = 6 };

/* Further arguments are on the stack, above a word for each of these. */
static const uint8_t argument_registers[] = {RCX, RDX, R8, R9};
static const uint8_t changed_registers[] = {RAX, RCX, RDX, R8, R9, R10, R11};

struct lanes {
    struct value at[LANES];
};

struct interpreter {
    struct value_memory memory;
    struct lanes registers[2 * FIRST_VECTOR];
};

static struct value address_of(const struct interpreter *interpreter, struct operand operand)
{
    if (operand.kind == OPERAND_BASED)
        return value_plus(interpreter->registers[operand.number].at[0], operand.value);
    return operand.kind == OPERAND_ABSOLUTE
               ? (struct value){VALUE_CONSTANT, (uint64_t)operand.value}
               : (struct value){0};
}

static struct lanes read_operand(struct interpreter *interpreter, struct operand operand,
                                 size_t width)
{
    struct lanes lanes = {0};
    if (operand.kind == OPERAND_CONSTANT)
        lanes.at[0] = (struct value){VALUE_CONSTANT, (uint64_t)operand.value};
    for (size_t i = 0; operand.kind != OPERAND_CONSTANT && i < width / WORD; i++)
        lanes.at[i] =
            operand.kind == OPERAND_REGISTER
                ? interpreter->registers[operand.number].at[i]
                : value_load(&interpreter->memory,
                             value_plus(address_of(interpreter, operand), (int64_t)i * WORD));
    return lanes;
}

static void write_operand(struct interpreter *interpreter, struct operand operand, size_t width,
                          struct lanes lanes)
{
    /* A small constant is all that survives a narrow write. */
    bool fits = width == sizeof(uint32_t) && operand.kind == OPERAND_REGISTER &&
                lanes.at[0].kind == VALUE_CONSTANT && lanes.at[0].number <= INT32_MAX;
    if (width < WORD && !fits)
        lanes = (struct lanes){0};
    if (operand.kind == OPERAND_REGISTER)
        interpreter->registers[operand.number] = lanes;
    for (size_t i = 0; operand.kind != OPERAND_REGISTER && i * WORD < width; i++)
        value_store(&interpreter->memory,
                    value_plus(address_of(interpreter, operand), (int64_t)i * WORD), lanes.at[i]);
}

static void execute(struct interpreter *interpreter, const struct instruction *instruction)
{
    struct operand source = instruction->source;
    struct operand target = instruction->target;
    struct value old = read_operand(interpreter, target, instruction->width).at[0];
    struct lanes from = read_operand(interpreter, source, instruction->width);
    struct value *stack_pointer = &interpreter->registers[RSP].at[0];
    struct lanes result = {0};
    switch (instruction->operation) {
    case OPERATION_NONE: return;
    case OPERATION_PUSH:
        *stack_pointer = value_plus(*stack_pointer, -WORD);
        value_store(&interpreter->memory, *stack_pointer, old);
        return;
    case OPERATION_POP: *stack_pointer = value_plus(*stack_pointer, WORD); break;
    case OPERATION_MOVE: result = from; break;
    case OPERATION_ADDRESS: result.at[0] = address_of(interpreter, source); break;
    case OPERATION_ADD: result.at[0] = value_plus(old, source.value); break;
    case OPERATION_SUBTRACT: result.at[0] = value_plus(old, -source.value); break;
    case OPERATION_XOR:
        if (source.kind == target.kind && source.number == target.number)
            result.at[0] = (struct value){VALUE_CONSTANT, 0};
        break;
    case OPERATION_JOIN: result = (struct lanes){{old, from.at[0]}}; break;
    case OPERATION_STORE_HIGH: result.at[0] = interpreter->registers[source.number].at[1]; break;
    default: break;
    }
    write_operand(interpreter, target, instruction->width, result);
}

/* An imported function is reached through a slot, perhaps by way of a stub that jumps through it.
 */
static struct observed_call resolve(struct interpreter *interpreter, struct operand operand)
{
    struct object *object = interpreter->memory.object;
    struct value target = read_operand(interpreter, operand, WORD).at[0];
    struct instruction stub;
    if (target.kind == VALUE_CONSTANT && object_has_stub_at(object, target.number) &&
        instruction_decode(&object->memory, target.number, target.number + STUB_SIZE, &stub))
        target = read_operand(interpreter, stub.source, WORD).at[0];
    if (target.kind == VALUE_CONSTANT)
        return (struct observed_call){target.number};
    const struct relocation *slot =
        target.kind == VALUE_VARIABLE ? object_relocation(object, target.number) : NULL;
    return (struct observed_call){.symbol = slot ? slot->symbol : NULL};
}

static void report_call(struct interpreter *interpreter, const struct instruction *instruction)
{
    const struct code_observer *observer = interpreter->memory.observer;
    struct observed_call call = resolve(interpreter, instruction->source);
    /* A jump finds a return address on the stack already. */
    struct value stack = value_plus(interpreter->registers[RSP].at[0],
                                    instruction->operation == OPERATION_JUMP ? WORD : 0);
    for (size_t i = 0; i < ARGUMENT_REGISTER_COUNT; i++)
        call.arguments[i] =
            i < COUNT_OF(argument_registers)
                ? interpreter->registers[argument_registers[i]].at[0]
                : value_load(&interpreter->memory, value_plus(stack, (int64_t)i * WORD));
    if (observer->call)
        observer->call(observer->context, &call);
    for (size_t i = 0; i < COUNT_OF(changed_registers); i++)
        interpreter->registers[changed_registers[i]] = (struct lanes){0};
    memset(&interpreter->registers[FIRST_VECTOR], 0, CHANGED_VECTORS * sizeof(struct lanes));
}

void arch_interpret(struct object *object, uint64_t address, const struct code_observer *observer)
{
    struct extent function;
    if (!object_function_at(object, address, &function))
        return;
    struct interpreter interpreter = {{object, observer}};
    interpreter.registers[RCX].at[0].kind = VALUE_ARGUMENT;
    interpreter.registers[RSP].at[0].kind = VALUE_STACK;
    struct instruction next;
    for (int i = 0;
         i < INSTRUCTION_LIMIT && instruction_decode(&object->memory, address, function.end, &next);
         i++) {
        address = next.end;
        bool jumps = next.operation == OPERATION_JUMP;
        uint64_t target = (uint64_t)next.source.value;
        if (jumps && next.source.kind == OPERAND_CONSTANT && target >= function.start &&
            target < function.end) {
            address = target;
        } else if (jumps || next.operation == OPERATION_CALL) {
            report_call(&interpreter, &next);
            if (jumps)
                return;
        } else if (next.operation == OPERATION_RETURN) {
            return;
        } else {
            execute(&interpreter, &next);
        }
    }
}
