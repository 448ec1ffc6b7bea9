#include "object/object.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/posix/mapped_file.h"

static const void *view_segment(void *source, uintptr_t address, size_t size)
{
    const struct image *image = source;
    vector_each (segment, &image->segments) {
        uint64_t offset = address - segment->p_vaddr;
        if (offset < segment->p_filesz && size <= segment->p_filesz - offset)
            return image->bytes + segment->p_offset + offset;
    }
    return NULL;
}

static bool read_segments(struct image *image)
{
    GElf_Ehdr header;
    size_t count;
    if (!gelf_getehdr(image->elf, &header) || header.e_machine != EM_X86_64 ||
        gelf_getclass(image->elf) != ELFCLASS64 || elf_getphdrnum(image->elf, &count) != 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (gelf_getphdr(image->elf, (int)i, &segment) && segment.p_type == PT_LOAD &&
            segment.p_offset <= image->size && segment.p_filesz <= image->size - segment.p_offset)
            vector_push(&image->segments, segment);
    }
    return image->segments.count > 0;
}

/* Takes over the mapping, which is writable because libelf marks sections that it has inflated. */
static struct image *image_create(char *bytes, size_t size)
{
    struct image *image = HEAP_NEW(struct image);
    image->bytes = bytes;
    image->size = size;
    image->memory = (struct memory){view_segment, image};
    elf_version(EV_CURRENT);
    image->elf = elf_memory(bytes, size);
    if (image->elf && read_segments(image) &&
        module_read(&image->memory, image->segments.items[0].p_vaddr, &image->module))
        return image;
    image_close(image);
    return NULL;
}

/* NULL if there is no room. */
static char *map_blank(size_t size)
{
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

struct image *image_open(int fd, enum image_access access)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    size_t size = (size_t)status.st_size;
    char *bytes = access == IMAGE_COPY ? map_blank(size) : mapped_file_open(fd, size);
    if (!bytes)
        return NULL;
    ssize_t part = 1;
    for (size_t done = 0; access == IMAGE_COPY && done < size && part > 0; done += (size_t)part)
        part = pread(fd, bytes + done, size - done, (off_t)done);
    struct image *image = image_create(bytes, size);
    if (image) {
        image->modified = status.st_mtim;
        image->is_mapped = access == IMAGE_MAP;
    }
    return image;
}

struct image *image_copy(const void *file, size_t size)
{
    char *bytes = map_blank(size);
    return bytes ? image_create(memcpy(bytes, file, size), size) : NULL;
}

struct image *image_open_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    return header ? image_copy(header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr))
                  : NULL;
}

bool image_is_intact(const struct image *image)
{
    struct module now = {0};
    return !image->is_mapped ||
           (mapped_file_is_whole(image->bytes, image->size) &&
            module_read(&image->memory, image->segments.items[0].p_vaddr, &now) &&
            now.fingerprint == image->module.fingerprint);
}

void image_close(struct image *image)
{
    elf_end(image->elf);
    mapped_file_close(image->bytes, image->size);
    vector_deinit(&image->segments);
    vector_deinit(&image->relocations);
    free(image);
}

/* The next section of `type` after `section`, with its header. */
static Elf_Scn *next_section(const struct image *image, Elf_Scn *section, uint32_t type,
                             GElf_Shdr *header)
{
    while ((section = elf_nextscn(image->elf, section)))
        if (gelf_getshdr(section, header) && header->sh_type == type)
            break;
    return section;
}

void image_each_export(const struct image *image,
                       void (*visit)(void *visitor, const char *name, const GElf_Sym *symbol),
                       void *visitor)
{
    GElf_Shdr header;
    Elf_Data *symbols = elf_getdata(next_section(image, NULL, SHT_DYNSYM, &header), NULL);
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(image->elf, header.sh_link, symbol.st_name);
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

uint64_t image_export(const struct image *image, const char *name)
{
    struct relocation wanted = {.symbol = name};
    image_each_export(image, match_export, &wanted);
    return wanted.value;
}

static void read_relocations(struct image *image, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Scn *symbol_section = elf_getscn(image->elf, header->sh_link);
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
            relocation.symbol = elf_strptr(image->elf, symbol_header.sh_link, symbol.st_name);
            if (symbol.st_shndx != SHN_UNDEF)
                relocation.value = symbol.st_value + (uint64_t)entry.r_addend;
        }
        vector_push(&image->relocations, relocation);
    }
}

static int compare_relocations(const void *a, const void *b)
{
    return COMPARE(((const struct relocation *)a)->address,
                   ((const struct relocation *)b)->address);
}

const struct relocation *image_relocation(struct image *image, uint64_t address)
{
    if (!image->has_relocations) {
        image->has_relocations = true;
        vector_reserve(&image->relocations, 1);
        GElf_Shdr header;
        for (Elf_Scn *section = NULL; (section = next_section(image, section, SHT_RELA, &header));)
            read_relocations(image, section, &header);
        vector_sort(&image->relocations, compare_relocations);
    }
    struct relocation key = {address};
    return bsearch(&key, image->relocations.items, image->relocations.count, sizeof key,
                   compare_relocations);
}

/* Packed relative relocations, and executables at a fixed address, keep the value in place. */
uint64_t image_pointer(struct image *image, uint64_t address)
{
    const struct relocation *relocation = image_relocation(image, address);
    uint64_t word = memory_word(&image->memory, address);
    return relocation ? relocation->value : word - MIN(word, image->salvage_bias);
}

static const char *section_name(const struct image *image, const GElf_Shdr *header)
{
    size_t names;
    const char *name = elf_getshdrstrndx(image->elf, &names) == 0
                           ? elf_strptr(image->elf, names, header->sh_name)
                           : NULL;
    return name ? name : "";
}

const char *image_section_at(const struct image *image, uint64_t address)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = next_section(image, section, SHT_PROGBITS, &header));)
        if ((header.sh_flags & SHF_ALLOC) && address - header.sh_addr < header.sh_size)
            return section_name(image, &header);
    return "";
}

bool image_has_section(const struct image *image, const char *name)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = next_section(image, section, SHT_PROGBITS, &header));)
        if (string_equals(section_name(image, &header), name))
            return true;
    return false;
}
