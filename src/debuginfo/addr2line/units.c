/* The numbers and layouts are those of the DWARF standard, versions 2 to 5, in its 32-bit format.
 */
#include "debuginfo/addr2line/units.h"

#include "object/pe/pe.h"

enum { OFFSET_SIZE = 4, ADDRESS_SIZE = 8 };
enum { AT_LINES = 0x10, AT_FOLDER = 0x1b, AT_PRODUCER = 0x25 };
enum { CONTENT_PATH = 1, CONTENT_FOLDER = 2 };
enum {
    FORM_ADDRESS = 0x01,
    FORM_DATA2 = 0x05,
    FORM_DATA4 = 0x06,
    FORM_DATA8 = 0x07,
    FORM_STRING = 0x08,
    FORM_DATA1 = 0x0b,
    FORM_FLAG = 0x0c,
    FORM_STRING_OFFSET = 0x0e,
    FORM_UNSIGNED = 0x0f,
    FORM_SECTION_OFFSET = 0x17,
    FORM_FLAG_PRESENT = 0x19,
    FORM_DATA16 = 0x1e,
    FORM_LINE_STRING_OFFSET = 0x1f,
    FORM_IMPLICIT = 0x21,
};

enum {
    LINE_COPY = 1,
    LINE_ADVANCE = 2,
    LINE_SET_FILE = 4,
    LINE_ADD_CONSTANT = 8,
    LINE_ADVANCE_FIXED = 9,
    EXTENDED = 256,
    LINE_END_SEQUENCE = EXTENDED + 1,
    LINE_SET_ADDRESS = EXTENDED + 2,
};

struct field {
    uint64_t number;
    const char *string;
};

static struct cursor section_from(const struct object *object, const char *name, uint64_t offset)
{
    struct cursor section = pe_section_named(object, name);
    cursor_take(&section, offset);
    return section;
}

/* The contents of the next record, which starts with its length. */
static struct cursor take_record(struct cursor *section)
{
    size_t size = cursor_unsigned(section, OFFSET_SIZE);
    return cursor_over(cursor_take(section, size), size);
}

/* A form that is not known makes the cursor fail. */
static struct field read_field(const struct object *object, struct cursor *data, uint64_t form)
{
    static const uint8_t sizes[] = {[FORM_ADDRESS] = ADDRESS_SIZE,
                                    [FORM_DATA1] = 1,
                                    [FORM_DATA2] = 2,
                                    [FORM_DATA4] = 4,
                                    [FORM_DATA8] = 8,
                                    [FORM_FLAG] = 1,
                                    [FORM_SECTION_OFFSET] = OFFSET_SIZE};
    struct field field = {0, ""};
    if (form < COUNT_OF(sizes) && sizes[form] != 0) {
        field.number = cursor_unsigned(data, sizes[form]);
    } else if (form == FORM_UNSIGNED) {
        field.number = cursor_uleb128(data);
    } else if (form == FORM_STRING) {
        field.string = cursor_string(data);
    } else if (form == FORM_STRING_OFFSET || form == FORM_LINE_STRING_OFFSET) {
        struct cursor strings =
            section_from(object, form == FORM_STRING_OFFSET ? ".debug_str" : ".debug_line_str",
                         cursor_unsigned(data, OFFSET_SIZE));
        field.string = cursor_string(&strings);
    } else if (form != FORM_FLAG_PRESENT && form != FORM_IMPLICIT) {
        cursor_take(data, form == FORM_DATA16 ? 16 : SIZE_MAX);
    }
    return field;
}

/* Reads an attribute's name and form from an abbreviation. Fails after the last. */
static bool next_attribute(struct cursor *abbreviation, uint64_t *name, uint64_t *form)
{
    *name = cursor_uleb128(abbreviation);
    *form = cursor_uleb128(abbreviation);
    if (*form == FORM_IMPLICIT)
        cursor_sleb128(abbreviation);
    return *name != 0;
}

/* Moves to the attributes of an abbreviation. */
static bool find_abbreviation(struct cursor *table, uint64_t wanted)
{
    for (uint64_t code, name, form; (code = cursor_uleb128(table)) != 0;) {
        cursor_uleb128(table); /* its tag */
        cursor_byte(table);    /* whether it has children */
        if (code == wanted)
            return true;
        while (next_attribute(table, &name, &form))
            continue;
    }
    return false;
}

static struct unit read_unit(const struct object *object, struct cursor data, uint64_t offset)
{
    struct unit unit = {offset, "", "", UINT64_MAX};
    bool is_version_5 = cursor_unsigned(&data, sizeof(uint16_t)) == 5;
    cursor_take(&data, is_version_5 ? 2 : 0); /* its type, and the size of an address */
    struct cursor abbreviation =
        section_from(object, ".debug_abbrev", cursor_unsigned(&data, OFFSET_SIZE));
    cursor_take(&data, is_version_5 ? 0 : 1);
    if (!find_abbreviation(&abbreviation, cursor_uleb128(&data)))
        return unit;
    for (uint64_t name, form; next_attribute(&abbreviation, &name, &form);) {
        struct field field = read_field(object, &data, form);
        if (data.failed)
            break;
        unit.producer = name == AT_PRODUCER ? field.string : unit.producer;
        unit.folder = name == AT_FOLDER ? field.string : unit.folder;
        unit.lines = name == AT_LINES ? field.number : unit.lines;
    }
    return unit;
}

static int compare_units(const void *a, const void *b)
{
    return COMPARE(((const struct unit *)a)->offset, ((const struct unit *)b)->offset);
}

static void read_ranges(struct units *units, struct cursor data)
{
    enum { VERSION_SIZE = 2, REST_OF_HEAD = 6 };
    cursor_take(&data, VERSION_SIZE);
    struct unit key = {cursor_unsigned(&data, OFFSET_SIZE)};
    const struct unit *unit =
        bsearch(&key, units->all.items, units->all.count, sizeof key, compare_units);
    cursor_take(&data, REST_OF_HEAD);
    uint64_t base = pe_file_of(units->object)->header.image_base;
    /* What the linker has discarded lies outside the image, or at its very start. */
    for (uint64_t range[2]; unit && cursor_copy(&data, range, sizeof range);)
        if (range[0] > base && range[0] - base < units->object->end)
            vector_push(&units->ranges, (struct unit_range){range[0] - base, range[1],
                                                            (size_t)(unit - units->all.items)});
}

void units_init(struct units *units, const struct object *object)
{
    *units = (struct units){object};
    struct cursor section = pe_section_named(object, ".debug_info");
    for (size_t size = cursor_left(&section); cursor_left(&section) > 0;) {
        uint64_t offset = size - cursor_left(&section);
        vector_push(&units->all, read_unit(object, take_record(&section), offset));
        units->may_lack_ranges |= !string_starts_with(vector_last(&units->all)->producer, "GNU ");
    }
    section = pe_section_named(object, ".debug_aranges");
    while (units->all.count > 0 && cursor_left(&section) > 0)
        read_ranges(units, take_record(&section));
}

void units_deinit(struct units *units)
{
    vector_each (unit, &units->all)
        vector_deinit(&unit->unset_ranges);
    vector_deinit(&units->all);
    vector_deinit(&units->ranges);
}

/* Every unit that uses an inline function may claim the one copy; the linker keeps the first's. */
struct unit *units_find(const struct units *units, uint64_t address)
{
    vector_each (range, &units->ranges)
        if (address - range->start < range->size)
            return &units->all.items[range->unit];
    return NULL;
}

typedef VECTOR(struct field) field_vector;

/* Up to version 4, a list of folders or of files ends with an empty name. */
static void read_old_list(struct cursor *head, bool has_files, field_vector *list)
{
    for (const char *path; (path = cursor_string(head))[0];) {
        vector_push(list, (struct field){has_files ? cursor_uleb128(head) : 0, path});
        for (int i = 0; has_files && i < 2; i++)
            cursor_uleb128(head); /* its time and size */
    }
}

/* Version 5 gives the contents and forms of a row, and then the rows. */
static void read_list(const struct object *object, struct cursor *head, field_vector *list)
{
    uint8_t column_count = cursor_byte(head);
    struct cursor columns = *head;
    for (int i = 0; i < 2 * column_count; i++)
        cursor_uleb128(head);
    uint64_t count = cursor_uleb128(head);
    for (count = MIN(count, cursor_left(head)); count > 0 && !head->failed; count--) {
        struct cursor column = columns;
        struct field row = {0, ""};
        for (int i = 0; i < column_count; i++) {
            uint64_t content = cursor_uleb128(&column);
            struct field field = read_field(object, head, cursor_uleb128(&column));
            row.string = content == CONTENT_PATH ? field.string : row.string;
            row.number = content == CONTENT_FOLDER ? field.number : row.number;
        }
        vector_push(list, row);
    }
}

struct line_table {
    uint64_t version;
    struct {
        uint8_t is_statement;
        int8_t line_base;
        uint8_t line_range;
        uint8_t opcode_base;
    } settings;
    const uint8_t *operand_counts; /* of each opcode, from 1 */
    field_vector folders;
    field_vector files;
    struct cursor program;
};

static struct line_table line_table_read(const struct object *object, const struct unit *unit)
{
    struct cursor section = section_from(object, ".debug_line", unit->lines);
    struct line_table table = {.program = take_record(&section)};
    table.version = cursor_unsigned(&table.program, sizeof(uint16_t));
    cursor_take(&table.program, table.version >= 5 ? 2 : 0); /* the sizes of addresses */
    struct cursor head = take_record(&table.program);
    cursor_take(&head, table.version >= 4 ? 2 : 1); /* those of instructions, which are 1 here */
    cursor_copy(&head, &table.settings, sizeof table.settings);
    table.operand_counts = cursor_take(&head, (size_t)table.settings.opcode_base - 1);
    if (table.version >= 5) {
        read_list(object, &head, &table.folders);
        read_list(object, &head, &table.files);
    } else {
        vector_push(&table.folders, (struct field){0, ""});
        read_old_list(&head, false, &table.folders);
        read_old_list(&head, true, &table.files);
    }
    return table;
}

static void line_table_deinit(struct line_table *table)
{
    vector_deinit(&table->folders);
    vector_deinit(&table->files);
}

static struct unit_file file_of(const struct unit *unit, const struct line_table *table,
                                const struct field *file)
{
    const char *folder =
        file->number < table->folders.count ? table->folders.items[file->number].string : "";
    return (struct unit_file){{unit->folder, folder, file->string}};
}

void units_each_file(const struct units *units, const struct unit *unit,
                     void (*visit)(void *visitor, const struct unit_file *file), void *visitor)
{
    struct line_table table = line_table_read(units->object, unit);
    vector_each (file, &table.files) {
        struct unit_file found = file_of(unit, &table, file);
        visit(visitor, &found);
    }
    line_table_deinit(&table);
}

/* Runs one instruction of a line program, as far as the address goes. Returns its opcode; an
 * extended one is offset by EXTENDED. */
static unsigned run_instruction(struct line_table *table, uint64_t *address)
{
    struct cursor *program = &table->program;
    unsigned opcode = cursor_byte(program);
    if (opcode >= table->settings.opcode_base || opcode == LINE_ADD_CONSTANT) {
        unsigned special = opcode >= table->settings.opcode_base ? opcode : UINT8_MAX;
        *address += (special - table->settings.opcode_base) / MAX(table->settings.line_range, 1U);
        return opcode >= table->settings.opcode_base ? LINE_COPY : opcode;
    }
    if (opcode == 0) {
        size_t size = cursor_uleb128(program);
        struct cursor extended = cursor_over(cursor_take(program, size), size);
        opcode = EXTENDED + cursor_byte(&extended);
        *address = opcode == LINE_SET_ADDRESS ? cursor_unsigned(&extended, ADDRESS_SIZE) : *address;
    } else if (opcode == LINE_ADVANCE || opcode == LINE_ADVANCE_FIXED) {
        *address += opcode == LINE_ADVANCE ? cursor_uleb128(program)
                                           : cursor_unsigned(program, sizeof(uint16_t));
    } else {
        for (int i = 0; i < table->operand_counts[opcode - 1]; i++)
            cursor_uleb128(program);
    }
    return opcode;
}

/* In each sequence, the rows are of file 1 until the first that follows a change of file. */
static void find_unset_ranges(const struct units *units, struct unit *unit,
                              struct line_table *table)
{
    uint64_t base = pe_file_of(units->object)->header.image_base;
    uint64_t address = 0;
    uint64_t start = 0;
    bool is_set = false;
    while (cursor_left(&table->program) > 0) {
        unsigned opcode = run_instruction(table, &address);
        is_set |= opcode == LINE_SET_FILE;
        if (opcode == LINE_COPY && !is_set && start == 0) {
            start = address;
        } else if (opcode == LINE_END_SEQUENCE || (opcode == LINE_COPY && is_set)) {
            if (start > base && address > start)
                vector_push(&unit->unset_ranges,
                            (struct unit_range){start - base, address - start});
            start = 0;
            is_set = opcode != LINE_END_SEQUENCE;
        }
    }
}

const struct unit_file *units_default_file(const struct units *units, struct unit *unit,
                                           uint64_t address)
{
    if (!unit->has_read_lines) {
        struct line_table table = line_table_read(units->object, unit);
        if (table.version >= 5 && table.files.count > 1 && table.operand_counts) {
            unit->default_file = file_of(unit, &table, &table.files.items[1]);
            find_unset_ranges(units, unit, &table);
        }
        line_table_deinit(&table);
        unit->has_read_lines = true;
    }
    vector_each (range, &unit->unset_ranges)
        if (address - range->start < range->size)
            return &unit->default_file;
    return NULL;
}
