/* ELF objects that are loaded, and the dynamic linker's list of them for debuggers. Signal-safe. */
#include <elf.h>
#include <link.h>

#include "base/hash.h"
#include "object/object.h"

#include "base/guest.h"

enum { NOTE_ALIGNMENT = 4 };

static void read_build_id(const struct memory *memory, const Elf64_Phdr *segment,
                          struct module *module)
{
    uintptr_t end = module->bias + segment->p_vaddr + segment->p_filesz;
    struct cursor notes = memory_cursor(memory, end - segment->p_filesz, segment->p_filesz);
    Elf64_Nhdr note;
    while (cursor_copy(&notes, &note, sizeof note)) {
        const char *name = cursor_take(&notes, round_up(note.n_namesz, NOTE_ALIGNMENT));
        uintptr_t address = end - cursor_left(&notes);
        const void *id = cursor_take(&notes, round_up(note.n_descsz, NOTE_ALIGNMENT));
        if (name && id && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0 &&
            note.n_descsz >= sizeof(uintptr_t)) {
            module->fingerprint = hash_bytes(0, id, note.n_descsz);
            module->check_address = address;
        }
    }
}

bool module_read(const struct memory *memory, uintptr_t header, struct module *module)
{
    Elf64_Ehdr elf;
    if (!memory_copy(memory, header, &elf, sizeof elf) ||
        memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 || elf.e_phentsize != sizeof(Elf64_Phdr))
        return false;
    size_t size = elf.e_phnum * sizeof(Elf64_Phdr);
    struct cursor segments = memory_cursor(memory, header + elf.e_phoff, size);
    if (segments.failed)
        return false;
    module->fingerprint = hash_bytes(hash_bytes(0, &elf, sizeof elf), segments.at, size);
    module->check_address = header + offsetof(Elf64_Ehdr, e_shoff);
    module->code_start = UINTPTR_MAX;
    module->code_end = 0;
    module->unwind_header = 0;
    for (Elf64_Phdr segment; cursor_copy(&segments, &segment, sizeof segment);) {
        uintptr_t start = module->bias + segment.p_vaddr;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)) {
            module->code_start = MIN(module->code_start, start);
            module->code_end = MAX(module->code_end, start + segment.p_memsz);
        } else if (segment.p_type == PT_GNU_EH_FRAME) {
            module->unwind_header = start;
        } else if (segment.p_type == PT_NOTE) {
            read_build_id(memory, &segment, module);
        }
    }
    module->check_word = memory_word(memory, module->check_address);
    return module->code_start < module->code_end;
}

/* While it deletes, the linker's list names libraries that are already unmapped. */
uintptr_t loader_first_entry(const struct memory *memory, uintptr_t list)
{
    struct r_debug debug;
    bool is_usable = memory_copy(memory, list, &debug, sizeof debug) && debug.r_state != RT_DELETE;
    return is_usable ? (uintptr_t)debug.r_map : 0;
}

/* A library's first segment starts at address 0 of its file, with the ELF header. */
bool loader_read_entry(const struct memory *memory, uintptr_t address, struct loader_entry *entry)
{
    struct link_map map;
    if (!memory_copy(memory, address, &map, sizeof map))
        return false;
    *entry = (struct loader_entry){(uintptr_t)map.l_next, map.l_addr, map.l_addr,
                                   (uintptr_t)map.l_name, hash_bytes(0, &map, sizeof map)};
    return true;
}
