/* PE images that are loaded, and the list of them that Windows' loader keeps in each process. */
#include <strings.h>

#include "base/hash.h"
#include "object/pe/pe.h"

enum {
    HEADER_POINTER = 0x3c,
    MACHINE_X86_64 = 0x8664,
    MAGIC_PE32_PLUS = 0x20b,
    BASE_ALIGNMENT = 64 * 1024,
    /* PEB_LDR_DATA's InMemoryOrderModuleList; and, from the links of that list, the DllBase and the
     * text of the FullDllName of an LDR_DATA_TABLE_ENTRY. */
    LIST_HEAD = 0x20,
    ENTRY_BASE = 0x20,
    ENTRY_PATH = 0x40,
};

bool pe_read_headers(const struct memory *memory, uintptr_t base, struct pe_headers *headers)
{
    struct pe_header *header = &headers->header;
    const char *start = memory_view(memory, base, 2);
    headers->address = base + (uint32_t)memory_int(memory, base + HEADER_POINTER);
    if (!start || memcmp(start, "MZ", 2) != 0 ||
        !memory_copy(memory, headers->address, header, sizeof *header) ||
        memcmp(header->signature, "PE\0", sizeof header->signature) != 0 ||
        header->machine != MACHINE_X86_64 || header->magic != MAGIC_PE32_PLUS)
        return false;
    for (uint32_t i = header->directory_count; i < PE_DIRECTORY_COUNT; i++)
        header->directories[i] = (struct pe_range){0};
    headers->sections = memory_cursor(
        memory, headers->address + offsetof(struct pe_header, magic) + header->optional_size,
        header->section_count * sizeof(struct pe_section));
    return !headers->sections.failed;
}

/* Exports are sorted by name. */
static uintptr_t find_export(const struct memory *memory, uintptr_t base,
                             const struct pe_exports *exports, const char *wanted)
{
    for (size_t low = 0, high = exports->name_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        uint32_t name = (uint32_t)memory_int(memory, base + exports->names + middle * sizeof name);
        int order = strcmp(memory_string(memory, base + name, PE_EXPORT_NAME_LIMIT).bytes, wanted);
        uint16_t index;
        if (order == 0 && memory_copy(memory, base + exports->ordinals + middle * sizeof index,
                                      &index, sizeof index))
            return base +
                   (uint32_t)memory_int(memory, base + exports->addresses + index * sizeof name);
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

static uintptr_t find_thread_start(const struct memory *memory, uintptr_t base,
                                   const struct pe_header *header)
{
    struct pe_exports exports;
    uint32_t address = header->directories[PE_EXPORTS].address;
    if (address == 0 || !memory_copy(memory, base + address, &exports, sizeof exports))
        return 0;
    struct span name = memory_string(memory, base + exports.library_name, strlen("ntdll.dll"));
    return strcasecmp(name.bytes, "ntdll.dll") == 0
               ? find_export(memory, base, &exports, "RtlUserThreadStart")
               : 0;
}

/* GNU's linker may leave out the time stamp, and Microsoft's the checksum, but neither both. */
bool module_read(const struct memory *memory, uintptr_t header, struct module *module)
{
    struct pe_headers pe;
    if (!pe_read_headers(memory, header, &pe))
        return false;
    pe.header.image_base = 0; /* the loader rewrites it */
    module->fingerprint = hash_bytes(hash_bytes(0, &pe.header, sizeof pe.header), pe.sections.at,
                                     cursor_left(&pe.sections));
    module->check_address =
        pe.address + (pe.header.checksum ? offsetof(struct pe_header, checksum)
                                         : offsetof(struct pe_header, time_stamp));
    module->check_word = memory_word(memory, module->check_address);
    module->unwind_header =
        pe.header.directories[PE_FUNCTIONS].size == 0
            ? 0
            : pe.address + offsetof(struct pe_header, directories[PE_FUNCTIONS]);
    module->thread_start = find_thread_start(memory, header, &pe.header);
    module->code_start = UINTPTR_MAX;
    module->code_end = 0;
    for (struct pe_section section; cursor_copy(&pe.sections, &section, sizeof section);) {
        if (section.flags & PE_SECTION_EXECUTES) {
            module->code_start = MIN(module->code_start, module->bias + section.address);
            module->code_end = MAX(module->code_end, module->bias + section.address + section.size);
        }
    }
    return module->code_start < module->code_end;
}

uintptr_t loader_first_entry(const struct memory *memory, uintptr_t list)
{
    return list ? memory_word(memory, list + LIST_HEAD) : 0;
}

/* The list is a ring. Its head, when read as an entry, has no image's base. */
bool loader_read_entry(const struct memory *memory, uintptr_t address, struct loader_entry *entry)
{
    uintptr_t base = memory_word(memory, address + ENTRY_BASE);
    if (base == 0 || base % BASE_ALIGNMENT != 0)
        return false;
    *entry = (struct loader_entry){memory_word(memory, address), base, base,
                                   memory_word(memory, address + ENTRY_PATH),
                                   hash_word(hash_word(0, address), base)};
    return true;
}
