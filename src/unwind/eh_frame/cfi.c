/* Signal-safe. */
#include "unwind/eh_frame/cfi.h"

#include <dwarf.h>

#include "base/guest.h"

enum {
    HEADER_VERSION = 1,
    HEADER_SIZE = 12,
    INDEX_ROW_SIZE = 8,
    LARGEST_RECORD = 1 << 20,
    ENCODING_FORMAT_MASK = 0x0f,
    ENCODING_BASE_MASK = 0x70,
    OPCODE_MASK = 0xc0,
    REMEMBERED_STATES = 4,
};

/* A CIE or an FDE: the bytes after its length, and their address in the described program. */
struct record {
    struct cursor cursor;
    const unsigned char *bytes;
    uintptr_t address;
};

static struct record record_open(const struct memory *memory, uintptr_t address)
{
    uint32_t size = (uint32_t)memory_int(memory, address);
    struct record record = {.cursor = cursor_over(NULL, 0), .address = address + sizeof size};
    if (size > 0 && size <= LARGEST_RECORD)
        record.cursor = memory_cursor(memory, record.address, size);
    record.bytes = record.cursor.at;
    return record;
}

static uintptr_t read_pointer(struct record *record, uint8_t encoding)
{
    struct cursor *cursor = &record->cursor;
    uintptr_t base = 0;
    if ((encoding & ENCODING_BASE_MASK) == DW_EH_PE_pcrel)
        base = record->address + (uintptr_t)(cursor->at - record->bytes);
    switch (encoding & ENCODING_FORMAT_MASK) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8: return base + cursor_unsigned(cursor, 8);
    case DW_EH_PE_udata4: return base + cursor_unsigned(cursor, 4);
    case DW_EH_PE_udata2: return base + cursor_unsigned(cursor, 2);
    case DW_EH_PE_sdata4: return base + (uintptr_t)cursor_signed(cursor, 4);
    case DW_EH_PE_sdata2: return base + (uintptr_t)cursor_signed(cursor, 2);
    case DW_EH_PE_uleb128: return base + cursor_uleb128(cursor);
    case DW_EH_PE_sleb128: return base + (uintptr_t)cursor_sleb128(cursor);
    default: cursor->failed = true; return 0;
    }
}

/* What a CIE says about the layout of its FDEs. */
struct entry_format {
    uint8_t pointer_encoding;
    bool has_augmentation;
};

static bool read_common(const struct memory *memory, uintptr_t address, struct cfi_entry *entry,
                        struct entry_format *format)
{
    struct record record = record_open(memory, address);
    struct cursor *cursor = &record.cursor;
    if (cursor_unsigned(cursor, 4) != 0)
        return false;
    uint8_t version = cursor_byte(cursor);
    const char *augmentation = cursor_string(cursor);
    entry->code_factor = cursor_uleb128(cursor);
    entry->data_factor = cursor_sleb128(cursor);
    if ((version == 1 ? cursor_byte(cursor) : cursor_uleb128(cursor)) != REGISTER_PC)
        return false;

    *format = (struct entry_format){DW_EH_PE_absptr, augmentation[0] == 'z'};
    size_t data_size = format->has_augmentation ? cursor_uleb128(cursor) : 0;
    entry->common_program = *cursor;
    cursor_take(&entry->common_program, data_size);
    entry->is_signal_frame = false;
    for (const char *letter = augmentation + format->has_augmentation; *letter; letter++) {
        switch (*letter) {
        case 'R': format->pointer_encoding = cursor_byte(cursor); break;
        case 'P': read_pointer(&record, cursor_byte(cursor)); break;
        case 'L': cursor_byte(cursor); break;
        case 'S': entry->is_signal_frame = true; break;
        default: return false;
        }
    }
    return !cursor->failed && !entry->common_program.failed;
}

static bool read_entry(const struct memory *memory, uintptr_t address, struct cfi_entry *entry)
{
    struct record record = record_open(memory, address);
    uint64_t distance = cursor_unsigned(&record.cursor, 4);
    struct entry_format format;
    if (distance == 0 || !read_common(memory, record.address - distance, entry, &format))
        return false;
    entry->start = read_pointer(&record, format.pointer_encoding);
    entry->end =
        entry->start + read_pointer(&record, format.pointer_encoding & ENCODING_FORMAT_MASK);
    if (format.has_augmentation)
        cursor_take(&record.cursor, cursor_uleb128(&record.cursor));
    entry->program = record.cursor;
    return !record.cursor.failed;
}

size_t cfi_count(const struct memory *memory, uintptr_t header)
{
    /* Every linker writes the sorted index with these encodings. */
    struct cursor cursor = memory_cursor(memory, header, HEADER_SIZE);
    if (cursor_byte(&cursor) != HEADER_VERSION ||
        (cursor_byte(&cursor) & ENCODING_FORMAT_MASK) != DW_EH_PE_sdata4 ||
        cursor_byte(&cursor) != DW_EH_PE_udata4 ||
        cursor_byte(&cursor) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return 0;
    cursor_take(&cursor, 4);
    return cursor_unsigned(&cursor, 4);
}

bool cfi_at(const struct memory *memory, uintptr_t header, size_t index, struct cfi_entry *entry)
{
    intptr_t offset = memory_int(memory, header + HEADER_SIZE + index * INDEX_ROW_SIZE + 4);
    return read_entry(memory, header + (uintptr_t)offset, entry);
}

bool cfi_find(const struct memory *memory, uintptr_t header, uintptr_t pc, struct cfi_entry *entry)
{
    size_t low = 0;
    for (size_t high = cfi_count(memory, header); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (memory_int(memory, header + HEADER_SIZE + middle * INDEX_ROW_SIZE) <=
            (intptr_t)(pc - header))
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && cfi_at(memory, header, low - 1, entry) && pc >= entry->start &&
           pc < entry->end;
}

struct interpreter {
    const struct cfi_entry *entry;
    struct cursor code;
    uintptr_t location;
    struct cfi_rule *rule;
    struct cfi_rule initial;
    struct cfi_rule remembered[REMEMBERED_STATES];
    unsigned remembered_count;
};

/* Rules for vector registers are read and ignored. */
static void set_recipe(struct interpreter *in, uint64_t number, enum cfi_method method,
                       int64_t operand)
{
    if (number < REGISTER_COUNT)
        in->rule->registers[number] = (struct cfi_recipe){method, (int32_t)operand, NULL};
}

static void restore_recipe(struct interpreter *in, uint64_t number)
{
    if (number < REGISTER_COUNT)
        in->rule->registers[number] = in->initial.registers[number];
}

static int64_t read_factored(struct interpreter *in, bool is_signed)
{
    return (int64_t)(cursor_leb128(&in->code, is_signed) * (uint64_t)in->entry->data_factor);
}

static void read_offset_recipe(struct interpreter *in, enum cfi_method method, bool is_signed)
{
    uint64_t number = cursor_uleb128(&in->code);
    set_recipe(in, number, method, read_factored(in, is_signed));
}

static struct cursor read_block(struct cursor *code)
{
    size_t size = cursor_uleb128(code);
    return cursor_over(cursor_take(code, size), size);
}

static void read_expression_recipe(struct interpreter *in, enum cfi_method method)
{
    uint64_t number = cursor_uleb128(&in->code);
    struct cursor block = read_block(&in->code);
    if (number < REGISTER_COUNT)
        in->rule->registers[number] =
            (struct cfi_recipe){method, (int32_t)cursor_left(&block), block.at};
}

static void read_cfa_register(struct interpreter *in)
{
    in->rule->cfa_register = cursor_uleb128(&in->code);
    in->rule->cfa_expression = cursor_over(NULL, 0);
}

static void advance(struct interpreter *in, uint64_t delta)
{
    in->location += delta * in->entry->code_factor;
}

static bool execute_extended(struct interpreter *in, uint8_t opcode)
{
    struct cursor *code = &in->code;
    struct cfi_rule *rule = in->rule;
    switch (opcode) {
    case DW_CFA_nop: break;
    case DW_CFA_advance_loc1: advance(in, cursor_unsigned(code, 1)); break;
    case DW_CFA_advance_loc2: advance(in, cursor_unsigned(code, 2)); break;
    case DW_CFA_advance_loc4: advance(in, cursor_unsigned(code, 4)); break;
    case DW_CFA_offset_extended: read_offset_recipe(in, CFI_AT_OFFSET, false); break;
    case DW_CFA_offset_extended_sf: read_offset_recipe(in, CFI_AT_OFFSET, true); break;
    case DW_CFA_val_offset: read_offset_recipe(in, CFI_IS_OFFSET, false); break;
    case DW_CFA_val_offset_sf: read_offset_recipe(in, CFI_IS_OFFSET, true); break;
    case DW_CFA_expression: read_expression_recipe(in, CFI_AT_EXPRESSION); break;
    case DW_CFA_val_expression: read_expression_recipe(in, CFI_IS_EXPRESSION); break;
    case DW_CFA_restore_extended: restore_recipe(in, cursor_uleb128(code)); break;
    case DW_CFA_undefined: set_recipe(in, cursor_uleb128(code), CFI_UNDEFINED, 0); break;
    case DW_CFA_same_value: set_recipe(in, cursor_uleb128(code), CFI_UNCHANGED, 0); break;
    case DW_CFA_register: {
        uint64_t number = cursor_uleb128(code);
        set_recipe(in, number, CFI_IN_REGISTER, (int64_t)cursor_uleb128(code));
        break;
    }
    case DW_CFA_def_cfa:
        read_cfa_register(in);
        rule->cfa_offset = (int64_t)cursor_uleb128(code);
        break;
    case DW_CFA_def_cfa_sf:
        read_cfa_register(in);
        rule->cfa_offset = read_factored(in, true);
        break;
    case DW_CFA_def_cfa_register: read_cfa_register(in); break;
    case DW_CFA_def_cfa_offset: rule->cfa_offset = (int64_t)cursor_uleb128(code); break;
    case DW_CFA_def_cfa_offset_sf: rule->cfa_offset = read_factored(in, true); break;
    case DW_CFA_def_cfa_expression: rule->cfa_expression = read_block(code); break;
    case DW_CFA_GNU_args_size: cursor_uleb128(code); break;
    case DW_CFA_remember_state:
        if (in->remembered_count == REMEMBERED_STATES)
            return false;
        in->remembered[in->remembered_count++] = *rule;
        break;
    case DW_CFA_restore_state:
        if (in->remembered_count == 0)
            return false;
        *rule = in->remembered[--in->remembered_count];
        break;
    default: return false;
    }
    return true;
}

static bool execute(struct interpreter *in, struct cursor program, uintptr_t pc)
{
    in->code = program;
    while (cursor_left(&in->code) > 0 && in->location <= pc) {
        uint8_t opcode = cursor_byte(&in->code);
        uint8_t operand = opcode & (uint8_t)~OPCODE_MASK;
        switch (opcode & OPCODE_MASK) {
        case DW_CFA_advance_loc: advance(in, operand); break;
        case DW_CFA_offset: set_recipe(in, operand, CFI_AT_OFFSET, read_factored(in, false)); break;
        case DW_CFA_restore: restore_recipe(in, operand); break;
        default:
            if (!execute_extended(in, opcode))
                return false;
        }
    }
    return !in->code.failed;
}

bool cfi_rule_at(const struct cfi_entry *entry, uintptr_t pc, struct cfi_rule *rule)
{
    *rule = (struct cfi_rule){.cfa_register = REGISTER_COUNT};
    struct interpreter in = {.entry = entry, .location = entry->start, .rule = rule};
    if (!execute(&in, entry->common_program, pc))
        return false;
    in.initial = *rule;
    return execute(&in, entry->program, pc);
}
