/* An abstract interpreter of x86-64 code: see arch_interpret in arch/arch.h. */
#include "arch/values.h"
#include "arch/x86_64/disassembler.h"

enum {
    WORD = sizeof(uint64_t),
    LANES = 4,
    GENERAL_COUNT = 16,
    VECTOR_COUNT = 16,
    INSTRUCTION_LIMIT = 4000,
    NO_REGISTER = -1,
};

/* Arguments first, in order, then the other registers that a call may change. */
static const x86_reg general_registers[GENERAL_COUNT][5] = {
    {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
    {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
    {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
    {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
    {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B},
    {X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B},
    {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
    {X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B},
    {X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B},
    {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
    {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
    {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
    {X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B},
    {X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B},
    {X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B},
    {X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B},
};

enum { FIRST_ARGUMENT = 0, STACK_POINTER = 9 };

/* An operand's value, a word at a time. */
struct lanes {
    struct value at[LANES];
};

struct interpreter {
    struct value_memory memory;
    struct disassembler *disassembler;
    const cs_insn *instruction; /* the disassembler's */
    struct lanes registers[GENERAL_COUNT + VECTOR_COUNT];
};

static int register_index(unsigned name)
{
    static const x86_reg first_vectors[] = {X86_REG_XMM0, X86_REG_YMM0, X86_REG_ZMM0};
    for (size_t i = 0; i < COUNT_OF(first_vectors); i++)
        if (name >= first_vectors[i] && name < first_vectors[i] + VECTOR_COUNT)
            return GENERAL_COUNT + (int)(name - first_vectors[i]);
    for (int i = 0; i < GENERAL_COUNT && name != X86_REG_INVALID; i++)
        for (size_t j = 0; j < COUNT_OF(general_registers[i]); j++)
            if (general_registers[i][j] == name)
                return i;
    return NO_REGISTER;
}

static struct value address_of(const struct interpreter *interpreter, const x86_op_mem *memory)
{
    const cs_insn *instruction = interpreter->instruction;
    struct value base = {VALUE_CONSTANT, 0};
    if (memory->index != X86_REG_INVALID || memory->segment != X86_REG_INVALID)
        return (struct value){0};
    if (memory->base == X86_REG_RIP)
        base.number = instruction->address + instruction->size;
    else if (register_index(memory->base) != NO_REGISTER)
        base = interpreter->registers[register_index(memory->base)].at[0];
    return value_plus(base, memory->disp);
}

static struct lanes read_operand(struct interpreter *interpreter, const cs_x86_op *operand)
{
    struct lanes lanes = {0};
    if (operand->type == X86_OP_IMM)
        lanes.at[0] = (struct value){VALUE_CONSTANT, (uint64_t)operand->imm};
    else if (operand->type == X86_OP_REG && register_index(operand->reg) != NO_REGISTER)
        lanes = interpreter->registers[register_index(operand->reg)];
    else if (operand->type == X86_OP_MEM)
        for (int i = 0; i < LANES && (i + 1) * WORD <= operand->size; i++)
            lanes.at[i] =
                value_load(&interpreter->memory,
                           value_plus(address_of(interpreter, &operand->mem), (int64_t)i * WORD));
    return lanes;
}

static void write_operand(struct interpreter *interpreter, const cs_x86_op *operand,
                          struct lanes lanes)
{
    /* A small constant is all that survives a narrow write. */
    bool fits = operand->size == sizeof(uint32_t) && operand->type == X86_OP_REG &&
                lanes.at[0].kind == VALUE_CONSTANT && lanes.at[0].number <= INT32_MAX;
    if (operand->size < WORD && !fits)
        lanes = (struct lanes){0};
    if (operand->type == X86_OP_REG && register_index(operand->reg) != NO_REGISTER)
        interpreter->registers[register_index(operand->reg)] = lanes;
    else if (operand->type == X86_OP_MEM)
        for (int i = 0; i < LANES && i * WORD < operand->size; i++)
            value_store(&interpreter->memory,
                        value_plus(address_of(interpreter, &operand->mem), (int64_t)i * WORD),
                        lanes.at[i]);
}

static void forget_results(struct interpreter *interpreter)
{
    const cs_x86 *x86 = &interpreter->instruction->detail->x86;
    if (x86->op_count > 0 && x86->operands[0].type == X86_OP_MEM &&
        (x86->operands[0].access & CS_AC_WRITE))
        write_operand(interpreter, &x86->operands[0], (struct lanes){0});
    cs_regs read;
    cs_regs written;
    uint8_t read_count;
    uint8_t written_count = 0;
    cs_regs_access(interpreter->disassembler->handle, interpreter->instruction, read, &read_count,
                   written, &written_count);
    for (size_t i = 0; i < written_count; i++)
        if (register_index(written[i]) != NO_REGISTER)
            interpreter->registers[register_index(written[i])] = (struct lanes){0};
}

/* Compilers pack neighbouring fields into one vector store, so the moves include vector ones. */
static void execute(struct interpreter *interpreter)
{
    const cs_x86 *x86 = &interpreter->instruction->detail->x86;
    const char *name =
        interpreter->instruction->mnemonic + (interpreter->instruction->mnemonic[0] == 'v');
    const cs_x86_op *target = &x86->operands[0];
    bool selects = string_in_words(name, "pinsrq inserti128 insertf128");
    const cs_x86_op *last = &x86->operands[MAX(x86->op_count - selects, 1) - 1];
    const cs_x86_op *other = last == target ? last : last - 1;
    struct lanes from = read_operand(interpreter, last);
    struct lanes result = read_operand(interpreter, other);
    struct value *stack_pointer = &interpreter->registers[STACK_POINTER].at[0];

    if (string_in_words(name, "push pop")) {
        *stack_pointer = value_plus(*stack_pointer, name[1] == 'u' ? -WORD : WORD);
        if (name[1] == 'o')
            write_operand(interpreter, target, (struct lanes){0});
        return;
    }
    if (string_in_words(name, "mov movabs movq movaps movups movapd movupd movdq*")) {
        result = from;
    } else if (string_equals(name, "lea")) {
        result.at[0] = address_of(interpreter, &last->mem);
    } else if (string_in_words(name, "add sub") && last->type == X86_OP_IMM) {
        result.at[0] = value_plus(result.at[0], name[0] == 'a' ? last->imm : -last->imm);
    } else if (string_equals(name, "xor") && last->type == X86_OP_REG &&
               other->type == X86_OP_REG && last->reg == other->reg) {
        result.at[0] = (struct value){VALUE_CONSTANT, 0};
    } else if (string_in_words(name, "movhps movhpd movlhps punpcklqdq unpcklpd") &&
               target->type == X86_OP_REG) {
        result.at[1] = from.at[0];
    } else if (selects) {
        size_t width = name[0] == 'p' ? 1 : 2;
        memcpy(&result.at[(last[1].imm & 1) * width], from.at, width * sizeof *from.at);
    } else {
        forget_results(interpreter);
        return;
    }
    write_operand(interpreter, target, result);
}

/* The word that the current call or jump takes its target from, or NULL. */
static const struct relocation *link_of(struct interpreter *interpreter)
{
    const cs_x86_op *operand = &interpreter->instruction->detail->x86.operands[0];
    if (operand->type != X86_OP_MEM || operand->mem.base != X86_REG_RIP)
        return NULL;
    return object_relocation(interpreter->memory.object,
                             address_of(interpreter, &operand->mem).number);
}

/* Leaves another instruction decoded. */
static void report_call(struct interpreter *interpreter)
{
    struct observed_call call = {0};
    const cs_x86_op *operand = &interpreter->instruction->detail->x86.operands[0];
    const struct relocation *link = link_of(interpreter);
    call.target = operand->type == X86_OP_IMM ? (uint64_t)operand->imm : 0;
    uint64_t stub = call.target;
    bool lacks_sections = interpreter->memory.object->load_bias != 0;
    if (lacks_sections || object_has_stub_at(interpreter->memory.object, stub))
        for (int i = 0;
             i < 2 && !link && disassembler_read(interpreter->disassembler, stub, UINT64_MAX);
             i++) {
            stub += interpreter->instruction->size;
            link = interpreter->instruction->id == X86_INS_JMP ? link_of(interpreter) : NULL;
        }
    if (link)
        call = (struct observed_call){link->value, link->symbol};
    for (int i = 0; i < ARGUMENT_REGISTER_COUNT; i++)
        call.arguments[i] = interpreter->registers[i].at[0];
    if (interpreter->memory.observer->call)
        interpreter->memory.observer->call(interpreter->memory.observer->context, &call);
    for (int i = 0; i < GENERAL_COUNT + VECTOR_COUNT; i++)
        if (i < STACK_POINTER || i >= GENERAL_COUNT)
            interpreter->registers[i] = (struct lanes){0};
}

static void run(struct interpreter *interpreter, uint64_t address, const struct extent *function)
{
    for (int i = 0; i < INSTRUCTION_LIMIT &&
                    disassembler_read(interpreter->disassembler, address, function->end);
         i++) {
        const cs_x86_op *operand = &interpreter->instruction->detail->x86.operands[0];
        unsigned id = interpreter->instruction->id;
        address += interpreter->instruction->size;
        if (id == X86_INS_JMP && operand->type == X86_OP_IMM &&
            (uint64_t)operand->imm - function->start < function->end - function->start)
            address = (uint64_t)operand->imm;
        else if (id == X86_INS_JMP || id == X86_INS_CALL) {
            report_call(interpreter);
            if (id == X86_INS_JMP)
                return;
        } else if (id == X86_INS_RET)
            return;
        else
            execute(interpreter);
    }
}

void arch_interpret(struct object *object, uint64_t address, const struct code_observer *observer)
{
    struct extent function;
    if (!object_function_at(object, address, &function))
        return;
    struct disassembler *disassembler = disassembler_create(object);
    struct interpreter interpreter = {{object, observer}, disassembler, disassembler->instruction};
    interpreter.registers[FIRST_ARGUMENT].at[0].kind = VALUE_ARGUMENT;
    interpreter.registers[STACK_POINTER].at[0].kind = VALUE_STACK;
    run(&interpreter, address, &function);
    disassembler_destroy(disassembler);
}
