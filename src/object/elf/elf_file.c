#include "object/object.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/posix/mapped_file.h"

static const void *view_segment(void *source, uintptr_t address, size_t size)
{
    const struct object *object = source;
    vector_each (segment, &object->segments) {
        uint64_t offset = address - segment->p_vaddr;
        if (offset < segment->p_filesz && size <= segment->p_filesz - offset)
            return object->bytes + segment->p_offset + offset;
    }
    return NULL;
}

static bool read_segments(struct object *object)
{
    GElf_Ehdr header;
    size_t count;
    if (!gelf_getehdr(object->elf, &header) || header.e_machine != EM_X86_64 ||
        gelf_getclass(object->elf) != ELFCLASS64 || elf_getphdrnum(object->elf, &count) != 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (gelf_getphdr(object->elf, (int)i, &segment) && segment.p_type == PT_LOAD &&
            segment.p_offset <= object->size && segment.p_filesz <= object->size - segment.p_offset)
            vector_push(&object->segments, segment);
    }
    return object->segments.count > 0;
}

/* Takes over the mapping, which is writable because libelf marks sections that it has inflated. */
static struct object *object_create(char *bytes, size_t size)
{
    struct object *object = HEAP_NEW(struct object);
    object->bytes = bytes;
    object->size = size;
    object->memory = (struct memory){view_segment, object};
    elf_version(EV_CURRENT);
    object->elf = elf_memory(bytes, size);
    if (object->elf && read_segments(object) &&
        module_read(&object->memory, object->segments.items[0].p_vaddr, &object->module))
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

struct object *object_open_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    return header ? object_copy(header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr))
                  : NULL;
}

bool object_is_intact(const struct object *object)
{
    struct module now = {0};
    return !object->is_mapped ||
           (mapped_file_is_whole(object->bytes, object->size) &&
            module_read(&object->memory, object->segments.items[0].p_vaddr, &now) &&
            now.fingerprint == object->module.fingerprint);
}

void object_close(struct object *object)
{
    elf_end(object->elf);
    mapped_file_close(object->bytes, object->size);
    vector_deinit(&object->segments);
    vector_deinit(&object->relocations);
    free(object);
}

/* The next section of `type` after `section`, with its header. */
static Elf_Scn *next_section(const struct object *object, Elf_Scn *section, uint32_t type,
                             GElf_Shdr *header)
{
    while ((section = elf_nextscn(object->elf, section)))
        if (gelf_getshdr(section, header) && header->sh_type == type)
            break;
    return section;
}

void object_each_export(const struct object *object,
                        void (*visit)(void *visitor, const char *name, const GElf_Sym *symbol),
                        void *visitor)
{
    GElf_Shdr header;
    Elf_Data *symbols = elf_getdata(next_section(object, NULL, SHT_DYNSYM, &header), NULL);
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(object->elf, header.sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF)
            visit(visitor, name, &symbol);
    }
}

static void match_export(void *visitor, const char *name, const GElf_Sym *symbol)
{
    struct relocation *wanted = visitor;
    if (string_equals(name, wanted->symbol))
        wanted->value = symbol->st_value;
}

uint64_t object_export(const struct object *object, const char *name)
{
    struct relocation wanted = {.symbol = name};
    object_each_export(object, match_export, &wanted);
    return wanted.value;
}

static void read_relocations(struct object *object, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Scn *symbol_section = elf_getscn(object->elf, header->sh_link);
    Elf_Data *symbols = elf_getdata(symbol_section, NULL);
    Elf_Data *entries = elf_getdata(section, NULL);
    GElf_Shdr symbol_header;
    if (!symbols || !entries || !gelf_getshdr(symbol_section, &symbol_header))
        return;
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
        struct relocation relocation = {entry.r_offset};
        uint64_t type = GELF_R_TYPE(entry.r_info);
        GElf_Sym symbol;
        if (type == R_X86_64_RELATIVE) {
            relocation.value = (uint64_t)entry.r_addend;
        } else if ((type == R_X86_64_64 || type == R_X86_64_GLOB_DAT ||
                    type == R_X86_64_JUMP_SLOT) &&
                   gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol)) {
            relocation.symbol = elf_strptr(object->elf, symbol_header.sh_link, symbol.st_name);
            if (symbol.st_shndx != SHN_UNDEF)
                relocation.value = symbol.st_value + (uint64_t)entry.r_addend;
        }
        vector_push(&object->relocations, relocation);
    }
}

static int compare_relocations(const void *a, const void *b)
{
    return COMPARE(((const struct relocation *)a)->address,
                   ((const struct relocation *)b)->address);
}

const struct relocation *object_relocation(struct object *object, uint64_t address)
{
    if (!object->has_relocations) {
        object->has_relocations = true;
        vector_reserve(&object->relocations, 1);
        GElf_Shdr header;
        for (Elf_Scn *section = NULL; (section = next_section(object, section, SHT_RELA, &header));)
            read_relocations(object, section, &header);
        vector_sort(&object->relocations, compare_relocations);
    }
    struct relocation key = {address};
    return bsearch(&key, object->relocations.items, object->relocations.count, sizeof key,
                   compare_relocations);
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
    const char *name = elf_getshdrstrndx(object->elf, &names) == 0
                           ? elf_strptr(object->elf, names, header->sh_name)
                           : NULL;
    return name ? name : "";
}

const char *object_section_at(const struct object *object, uint64_t address)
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
