/* An ELF file's segments, exports and relocations, read with libelf. */
#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "object/elf/eh_frame.h"
#include "object/format.h"
#include "os/os.h"

/* The types of relocation that give an address: the addend's, and a symbol's. */
static const struct machine {
    unsigned number;
    unsigned relative;
    unsigned symbolic[3];
} machines[] = {
    {EM_X86_64, R_X86_64_RELATIVE, {R_X86_64_64, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT}},
    {EM_AARCH64, R_AARCH64_RELATIVE, {R_AARCH64_ABS64, R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT}},
};

static const struct machine *find_machine(const struct object *object)
{
    GElf_Ehdr header;
    for (size_t i = 0; i < COUNT_OF(machines) && gelf_getehdr(object->parser, &header); i++)
        if (header.e_machine == machines[i].number)
            return &machines[i];
    return NULL;
}

static bool read_segments(struct object *object)
{
    size_t count;
    if (!find_machine(object) || gelf_getclass(object->parser) != ELFCLASS64 ||
        elf_getphdrnum(object->parser, &count) != 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr load;
        if (!gelf_getphdr(object->parser, (int)i, &load) || load.p_type != PT_LOAD ||
            load.p_offset > object->size || load.p_filesz > object->size - load.p_offset)
            continue;
        object->start = object->segments.count ? object->start : load.p_vaddr & -load.p_align;
        object->end = load.p_vaddr + load.p_memsz;
        vector_push(&object->segments, (struct segment){load.p_vaddr, load.p_offset, load.p_filesz,
                                                        load.p_flags & PF_X});
    }
    return object->segments.count > 0;
}

/* Takes over the mapping, which is writable because libelf marks sections that it has inflated. */
static struct object *object_create(char *bytes, size_t size)
{
    struct object *object = HEAP_NEW(struct object);
    object->bytes = bytes;
    object->size = size;
    object->memory = (struct memory){object_view, object};
    elf_version(EV_CURRENT);
    object->parser = elf_memory(bytes, size);
    if (object->parser && read_segments(object) &&
        module_read(&object->memory, object->segments.items[0].address, &object->module))
        return object;
    object_close(object);
    return NULL;
}

/* NULL if there is no room. */
static char *map_blank(size_t size)
{
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

struct object *object_open(int fd, enum object_access access)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    size_t size = (size_t)status.st_size;
    char *bytes = access == OBJECT_COPY ? map_blank(size) : mapped_file_open(fd, size);
    if (!bytes)
        return NULL;
    ssize_t part = 1;
    for (size_t done = 0; access == OBJECT_COPY && done < size && part > 0; done += (size_t)part)
        part = pread(fd, bytes + done, size - done, (off_t)done);
    struct object *object = object_create(bytes, size);
    if (object) {
        object->modified = status.st_mtim;
        object->is_mapped = access == OBJECT_MAP;
    }
    return object;
}

struct object *object_copy(const void *file, size_t size)
{
    char *bytes = map_blank(size);
    return bytes ? object_create(memcpy(bytes, file, size), size) : NULL;
}

struct object *object_open_path(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct object *object = fd >= 0 ? object_open(fd, OBJECT_MAP) : NULL;
    if (fd >= 0)
        close(fd);
    return object;
}

bool object_is_intact(const struct object *object)
{
    struct module now = {0};
    return !object->is_mapped ||
           (mapped_file_is_whole(object->bytes, object->size) &&
            module_read(&object->memory, object->segments.items[0].address, &now) &&
            now.fingerprint == object->module.fingerprint);
}

void object_close(struct object *object)
{
    elf_end(object->parser);
    mapped_file_close(object->bytes, object->size);
    vector_deinit(&object->segments);
    vector_deinit(&object->relocations);
    free(object);
}

/* The next section of `type` after `section`, with its header. */
static Elf_Scn *next_section(const struct object *object, Elf_Scn *section, uint32_t type,
                             GElf_Shdr *header)
{
    while ((section = elf_nextscn(object->parser, section)))
        if (gelf_getshdr(section, header) && header->sh_type == type)
            break;
    return section;
}

void object_each_export(const struct object *object,
                        void (*visit)(void *visitor, struct exported symbol), void *visitor)
{
    GElf_Shdr header;
    Elf_Data *symbols = elf_getdata(next_section(object, NULL, SHT_DYNSYM, &header), NULL);
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        struct exported found = {elf_strptr(object->parser, header.sh_link, symbol.st_name),
                                 symbol.st_value, type == STT_FUNC ? EXPORT_FUNCTION : EXPORT_DATA,
                                 GELF_ST_BIND(symbol.st_info) == STB_WEAK};
        found.kind = type == STT_GNU_IFUNC ? EXPORT_SELECTOR : found.kind;
        if (found.name && symbol.st_shndx != SHN_UNDEF)
            visit(visitor, found);
    }
}

static void read_relocations(struct object *object, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Scn *symbol_section = elf_getscn(object->parser, header->sh_link);
    Elf_Data *symbols = elf_getdata(symbol_section, NULL);
    Elf_Data *entries = elf_getdata(section, NULL);
    GElf_Shdr symbol_header;
    if (!symbols || !entries || !gelf_getshdr(symbol_section, &symbol_header))
        return;
    const struct machine *machine = find_machine(object);
    GElf_Rela entry;
    for (int i = 0; machine && gelf_getrela(entries, i, &entry); i++) {
        struct relocation relocation = {entry.r_offset};
        uint64_t type = GELF_R_TYPE(entry.r_info);
        GElf_Sym symbol;
        if (type == machine->relative) {
            relocation.value = (uint64_t)entry.r_addend;
        } else if ((type == machine->symbolic[0] || type == machine->symbolic[1] ||
                    type == machine->symbolic[2]) &&
                   gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol)) {
            relocation.symbol = elf_strptr(object->parser, symbol_header.sh_link, symbol.st_name);
            if (symbol.st_shndx != SHN_UNDEF)
                relocation.value = symbol.st_value + (uint64_t)entry.r_addend;
        }
        vector_push(&object->relocations, relocation);
    }
}

void object_read_relocations(struct object *object)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = next_section(object, section, SHT_RELA, &header));)
        read_relocations(object, section, &header);
}

/* Packed relative relocations, and executables at a fixed address, keep the value in place. */
uint64_t object_pointer(struct object *object, uint64_t address)
{
    const struct relocation *relocation = object_relocation(object, address);
    uint64_t word = memory_word(&object->memory, address);
    return relocation ? relocation->value : word - MIN(word, object->load_bias);
}

static const char *section_name(const struct object *object, const GElf_Shdr *header)
{
    size_t names;
    const char *name = elf_getshdrstrndx(object->parser, &names) == 0
                           ? elf_strptr(object->parser, names, header->sh_name)
                           : NULL;
    return name ? name : "";
}

static const char *section_at(const struct object *object, uint64_t address)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = next_section(object, section, SHT_PROGBITS, &header));)
        if ((header.sh_flags & SHF_ALLOC) && address - header.sh_addr < header.sh_size)
            return section_name(object, &header);
    return "";
}

bool object_has_section(const struct object *object, const char *name)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = next_section(object, section, SHT_PROGBITS, &header));)
        if (string_equals(section_name(object, &header), name))
            return true;
    return false;
}

bool object_has_stub_at(const struct object *object, uint64_t address)
{
    return string_starts_with(section_at(object, address), ".plt");
}

bool object_has_link_at(const struct object *object, uint64_t address)
{
    return string_starts_with(section_at(object, address), ".got");
}

bool object_function_at(const struct object *object, uint64_t address, struct extent *function)
{
    uintptr_t header = object->module.unwind_header;
    struct cfi_entry entry = {0};
    bool is_found = header != 0 && cfi_find(&object->memory, header, address, &entry);
    *function = is_found ? (struct extent){entry.start, entry.end, entry.is_signal_frame}
                         : (struct extent){0};
    return is_found;
}

bool object_nth_function(const struct object *object, size_t index, struct extent *function)
{
    uintptr_t header = object->module.unwind_header;
    struct cfi_entry entry = {0};
    bool is_found = header != 0 && index < cfi_count(&object->memory, header) &&
                    cfi_at(&object->memory, header, index, &entry);
    *function = (struct extent){entry.start, entry.end, entry.is_signal_frame};
    return is_found;
}
