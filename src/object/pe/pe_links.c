/* What a PE file has for the loader: exports, imports and relocations. */
#include "object/format.h"
#include "object/pe/pe.h"

enum {
    WORD = sizeof(uint64_t),
    HINT_SIZE = 2,
    RELOCATION_OFFSET_BITS = 12,
    RELOCATION_OF_WORD = 10,
    /* jmp *slot(%rip) */
    STUB_SIZE = 6,
};

#define IMPORT_IS_BY_NUMBER (UINT64_C(1) << 63)

struct import_descriptor {
    uint32_t names;
    uint32_t time_stamp;
    uint32_t forwarders;
    uint32_t library_name;
    uint32_t slots;
};

static struct pe_range directory_of(const struct object *object, enum pe_directory directory)
{
    return pe_file_of(object)->header.directories[directory];
}

static bool range_holds(struct pe_range range, uint64_t address)
{
    return address - range.address < range.size;
}

void object_each_export(const struct object *object,
                        void (*visit)(void *visitor, struct exported symbol), void *visitor)
{
    const struct memory *memory = &object->memory;
    struct pe_range directory = directory_of(object, PE_EXPORTS);
    struct pe_exports exports;
    if (directory.size == 0 || !memory_copy(memory, directory.address, &exports, sizeof exports))
        return;
    struct cursor names =
        memory_cursor(memory, exports.names, exports.name_count * sizeof(uint32_t));
    struct cursor ordinals =
        memory_cursor(memory, exports.ordinals, exports.name_count * sizeof(uint16_t));
    while (cursor_left(&names) > 0 && cursor_left(&ordinals) > 0) {
        struct span name =
            memory_string(memory, cursor_unsigned(&names, sizeof(uint32_t)), PE_EXPORT_NAME_LIMIT);
        uint64_t index = cursor_unsigned(&ordinals, sizeof(uint16_t));
        uint32_t address = (uint32_t)memory_int(memory, exports.addresses + index * sizeof address);
        const struct pe_section *section = pe_section_at(object, address);
        /* An address inside the directory is that of another library's name for it. */
        if (name.size > 0 && index < exports.address_count && section &&
            !range_holds(directory, address))
            visit(visitor, (struct exported){name.bytes, address,
                                             section->flags & PE_SECTION_EXECUTES ? EXPORT_FUNCTION
                                                                                  : EXPORT_DATA});
    }
}

/* Descriptors may share their lists, so the count is bounded by the words that the file has. */
static void read_imports(struct object *object)
{
    const struct memory *memory = &object->memory;
    struct import_descriptor library;
    for (uint64_t at = directory_of(object, PE_IMPORTS).address;
         at != 0 && memory_copy(memory, at, &library, sizeof library) && library.slots != 0;
         at += sizeof library) {
        uint64_t names = FIRST_OF(library.names, library.slots);
        for (uint64_t offset = 0, entry; (entry = memory_word(memory, names + offset)) != 0 &&
                                         object->relocations.count < object->size / WORD;
             offset += WORD) {
            const char *name =
                entry & IMPORT_IS_BY_NUMBER
                    ? ""
                    : memory_string(memory, entry + HINT_SIZE, PE_EXPORT_NAME_LIMIT).bytes;
            vector_push(&object->relocations, (struct relocation){library.slots + offset, 0, name});
        }
    }
}

static void read_base_relocations(struct object *object)
{
    uint64_t base = FIRST_OF(object->load_bias, pe_file_of(object)->header.image_base);
    struct pe_range directory = directory_of(object, PE_RELOCATIONS);
    struct cursor blocks = memory_cursor(&object->memory, directory.address, directory.size);
    for (struct pe_range block; cursor_copy(&blocks, &block, sizeof block);) {
        size_t size = block.size - sizeof block;
        struct cursor entries = cursor_over(cursor_take(&blocks, size), size);
        while (cursor_left(&entries) > 0) {
            uint64_t entry = cursor_unsigned(&entries, sizeof(uint16_t));
            uint64_t address = block.address + entry % (1 << RELOCATION_OFFSET_BITS);
            uint64_t value = memory_word(&object->memory, address) - base;
            if (entry >> RELOCATION_OFFSET_BITS == RELOCATION_OF_WORD)
                vector_push(&object->relocations,
                            (struct relocation){address, value < object->end ? value : 0});
        }
    }
}

void object_read_relocations(struct object *object)
{
    read_imports(object);
    read_base_relocations(object);
}

uint64_t object_pointer(struct object *object, uint64_t address)
{
    const struct relocation *relocation = object_relocation(object, address);
    return relocation ? relocation->value : 0;
}

bool object_has_stub_at(const struct object *object, uint64_t address)
{
    struct cursor code = memory_cursor(&object->memory, address, STUB_SIZE);
    const char *opcode = cursor_take(&code, 2);
    uint64_t slot = address + STUB_SIZE + (uint64_t)cursor_signed(&code, sizeof(int32_t));
    struct extent function;
    return opcode && memcmp(opcode, "\xff\x25", 2) == 0 &&
           range_holds(directory_of(object, PE_IMPORT_SLOTS), slot) &&
           !object_function_at(object, address, &function);
}

/* GCC reaches another file's variables through pointers that it puts among the constants. */
bool object_has_link_at(const struct object *object, uint64_t address)
{
    const struct pe_section *section = pe_section_at(object, address);
    return range_holds(directory_of(object, PE_IMPORT_SLOTS), address) ||
           (section && !(section->flags & (PE_SECTION_IS_WRITABLE | PE_SECTION_EXECUTES)));
}
