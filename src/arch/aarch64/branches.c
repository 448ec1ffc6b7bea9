/* Finding the branches in a library's AArch64 code that lead to the start of a function.
 *
 * An address takes two instructions to make, and a switch takes several. They are read in the order
 * in which they lie, and a register is taken to hold the last address that was put in it. */
#include "arch/aarch64/disassembler.h"

enum { GENERAL_REGISTERS = 32, TABLE_LIMIT = 1 << 12 };

/* Where a register's value came from. */
struct origin {
    enum { ORIGIN_OTHER, ORIGIN_PAGE, ORIGIN_ADDRESS, ORIGIN_SLOT, ORIGIN_ROW, ORIGIN_CASE } kind;
    uint64_t address; /* itself, or that of the slot or of the table */
    /* A case is at `base` plus a row of the table, shifted. */
    uint64_t base;
    uint16_t row_count; /* 0 if it is unknown */
    uint8_t row_size;
    uint8_t shift;
    bool is_signed;
};

struct reader {
    struct branch_analysis *analysis;
    struct analysed_function *function;
    struct origin registers[GENERAL_REGISTERS];
    uint16_t limits[GENERAL_REGISTERS]; /* one more than what each was last compared with */
};

struct disassembler *disassembler_create(const struct object *object)
{
    struct disassembler *disassembler = HEAP_NEW(struct disassembler);
    disassembler->object = object;
    return disassembler;
}

void disassembler_destroy(struct disassembler *disassembler)
{
    free(disassembler);
}

/* Its cases are all in the function, so it matters only if one is the entry. That takes a frame
 * like the entry's. Rows of one byte mostly go on leading into the function after the table's end,
 * so they are not read otherwise. */
static void note_switch(struct reader *reader, uint64_t address, const struct origin *table)
{
    struct branch_analysis *analysis = reader->analysis;
    struct analysed_function *function = reader->function;
    if (!function->is_wanted || !analysis->is_function_start(analysis->object, address))
        return;
    size_t count = table->row_count > 0 ? table->row_count : TABLE_LIMIT;
    for (size_t i = 0; i < count; i++) {
        struct cursor row = memory_cursor(&analysis->object->memory,
                                          table->address + i * table->row_size, table->row_size);
        uint64_t distance = table->is_signed ? (uint64_t)cursor_signed(&row, table->row_size)
                                             : cursor_unsigned(&row, table->row_size);
        uint64_t target = table->base + (distance << table->shift);
        if (row.failed || target < function->start || target >= function->end ||
            !branch_analysis_note_case(analysis, function, target))
            return;
    }
}

/* The add that ends a switch's sum: GCC's extends the row's sign, and Clang's does not. */
static struct origin add_row(const struct origin *base, struct origin row, uint32_t instruction)
{
    if (base->kind != ORIGIN_ADDRESS || row.kind != ORIGIN_ROW)
        return (struct origin){0};
    bool is_extended = bits(instruction, 21, 21);
    row.kind = ORIGIN_CASE;
    row.base = base->address;
    row.shift = (uint8_t)bits(instruction, is_extended ? 12 : 15, 10);
    row.is_signed |= is_extended && bits(instruction, 15, 15);
    return row;
}

static void read_arithmetic(struct reader *reader, uint32_t instruction, uint64_t address)
{
    struct origin *result = &reader->registers[bits(instruction, 4, 0)];
    struct origin first = reader->registers[bits(instruction, 9, 5)];
    uint64_t offset = bits(instruction, 21, 10);
    if (forms_address(instruction)) {
        *result = (struct origin){bits(instruction, 31, 31) ? ORIGIN_PAGE : ORIGIN_ADDRESS,
                                  formed_address(instruction, address)};
    } else if ((instruction & 0xffc00000) == 0x91000000) { /* add x, x, number */
        bool is_known = first.kind == ORIGIN_PAGE || first.kind == ORIGIN_ADDRESS;
        *result = (struct origin){is_known ? ORIGIN_ADDRESS : ORIGIN_OTHER, first.address + offset};
    } else if ((instruction & 0xffc00000) == 0xf9400000) { /* ldr x, [x, number] */
        *result = (struct origin){first.kind == ORIGIN_PAGE ? ORIGIN_SLOT : ORIGIN_OTHER,
                                  first.address + offset * sizeof(uint64_t)};
    } else if ((instruction & 0x3f200c00) == 0x38200800 && bits(instruction, 23, 22) != 0) {
        /* ldrb, ldrh, ldr or ldrsw from [x, index] */
        *result =
            (struct origin){first.kind == ORIGIN_ADDRESS ? ORIGIN_ROW : ORIGIN_OTHER, first.address,
                            .row_count = reader->limits[bits(instruction, 20, 16)],
                            .row_size = (uint8_t)(1 << bits(instruction, 31, 30)),
                            .is_signed = bits(instruction, 23, 23)};
    } else if ((instruction & 0xffc00000) == 0x8b000000) { /* add x, x, index */
        *result = add_row(&first, reader->registers[bits(instruction, 20, 16)], instruction);
    } else {
        return;
    }
    /* A sum with a whole address may be of a register that has since been put to another use. */
    bool is_new = forms_address(instruction) || first.kind == ORIGIN_PAGE;
    if (result->kind == ORIGIN_ADDRESS && is_new && result->address % INSTRUCTION_SIZE == 0)
        branch_analysis_note_pointer(reader->analysis, result->address);
}

static void read_instruction(struct reader *reader, uint32_t instruction, uint64_t address)
{
    struct analysed_function *function = reader->function;
    uint64_t target = branch_target(instruction, address);
    if (is_call(instruction)) {
        branch_analysis_note_pointer(reader->analysis, target);
    } else if (is_jump(instruction) || is_conditional_jump(instruction)) {
        if (target < function->patch_end || target >= function->end)
            branch_analysis_note_jump(reader->analysis, function, target, is_jump(instruction));
    } else if (is_register_jump(instruction)) {
        const struct origin *origin = &reader->registers[bits(instruction, 9, 5)];
        if (origin->kind == ORIGIN_SLOT)
            branch_analysis_note_slot(reader->analysis, function, origin->address);
        else if (origin->kind == ORIGIN_CASE)
            note_switch(reader, address, origin);
    } else if ((instruction & 0x7fc0001f) == 0x7100001f) { /* cmp x, number */
        reader->limits[bits(instruction, 9, 5)] = (uint16_t)(bits(instruction, 21, 10) + 1);
    } else {
        read_arithmetic(reader, instruction, address);
    }
}

void branches_read(struct branch_analysis *analysis, struct analysed_function *function)
{
    struct reader reader = {analysis, function};
    struct cursor code =
        memory_cursor(&analysis->object->memory, function->start, function->end - function->start);
    uint32_t instruction;
    for (uint64_t at = function->start; cursor_copy(&code, &instruction, sizeof instruction);
         at += INSTRUCTION_SIZE)
        read_instruction(&reader, instruction, at);
}
