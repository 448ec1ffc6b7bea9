/* The structures of a PE32+ image, as Microsoft's "PE Format" describes them.
 *
 * An address in a PE object is relative to the image's base, so a module's bias is its base. */
#pragma once

#include "object/object.h"

enum pe_directory {
    PE_EXPORTS = 0,
    PE_IMPORTS = 1,
    PE_FUNCTIONS = 3,
    PE_RELOCATIONS = 5,
    PE_IMPORT_SLOTS = 12,
    PE_DIRECTORY_COUNT = 16,
};

struct pe_range {
    uint32_t address;
    uint32_t size;
};

/* The signature, the COFF header and the optional header. */
struct pe_header {
    char signature[4];
    uint16_t machine;
    uint16_t section_count;
    uint32_t time_stamp;
    uint32_t symbol_offset;
    uint32_t symbol_count;
    uint16_t optional_size;
    uint16_t characteristics;

    uint16_t magic;
    uint8_t code_facts[22];
    uint64_t image_base;
    uint8_t alignments_and_versions[24];
    uint32_t image_size;
    uint32_t headers_size;
    uint32_t checksum;
    uint8_t loader_settings[40];
    uint32_t directory_count;
    struct pe_range directories[PE_DIRECTORY_COUNT];
};

enum { PE_NAME_SIZE = 8, PE_EXPORT_NAME_LIMIT = 4096, PE_SECTION_EXECUTES = 1 << 29 };

#define PE_SECTION_IS_WRITABLE (UINT32_C(1) << 31)

struct pe_section {
    char name[PE_NAME_SIZE];
    uint32_t size;
    uint32_t address;
    uint32_t file_size;
    uint32_t file_offset;
    uint8_t for_object_files[12];
    uint32_t flags;
};

struct pe_exports {
    uint8_t version[12];
    uint32_t library_name;
    uint32_t first_ordinal;
    uint32_t address_count;
    uint32_t name_count;
    uint32_t addresses;
    uint32_t names;
    uint32_t ordinals;
};

struct pe_headers {
    struct pe_header header;
    uintptr_t address; /* of `header` */
    struct cursor sections;
};

/* Fails unless there is an image for x86-64 at `base`. */
bool pe_read_headers(const struct memory *memory, uintptr_t base, struct pe_headers *headers);

/* An object's `parser`. */
struct pe_file {
    struct pe_header header;
    VECTOR(struct pe_section) sections;
};

static inline const struct pe_file *pe_file_of(const struct object *object)
{
    return object->parser;
}

/* The section that holds `address`, or NULL. */
const struct pe_section *pe_section_at(const struct object *object, uint64_t address);

/* The contents of a section. The cursor has failed if there is none of that name. */
struct cursor pe_section_named(const struct object *object, const char *name);

/* Visits the code's labels in the COFF symbol table, which a stripped file lacks. A name lasts only
 * for the visit. */
void pe_each_symbol(const struct object *object,
                    void (*visit)(void *visitor, struct span name, uint64_t address,
                                  bool is_global),
                    void *visitor);
