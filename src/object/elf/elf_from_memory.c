/* Rebuilding an ELF file from what a process has loaded, when the file itself is gone.
 *
 * The segments are put back at their offsets in a file, and section headers are made for the tables
 * that the dynamic segment names, since libelf finds tables by those alone. */
#include <elf.h>

#include "base/text.h"
#include "object/object.h"

enum { PIECE_SIZE = 1 << 20, SIZE_LIMIT = 1 << 30 };

enum section { NO_SECTION, STRINGS, SYMBOLS, RELOCATIONS, JUMP_RELOCATIONS, SECTION_COUNT };

struct rebuilder {
    const struct memory *memory;
    uintptr_t bias;
    struct text file;
    VECTOR(Elf64_Phdr) loads;
    uint64_t tags[DT_NUM]; /* the dynamic segment's values */
    uint64_t gnu_hash;
};

static bool copy_segment(struct rebuilder *rebuilder, const Elf64_Phdr *segment)
{
    if (segment->p_offset > SIZE_LIMIT || segment->p_filesz > SIZE_LIMIT)
        return false;
    size_t end = segment->p_offset + segment->p_filesz;
    text_repeat(&rebuilder->file, '\0', end - MIN(end, rebuilder->file.count));
    for (size_t done = 0; done < segment->p_filesz; done += PIECE_SIZE)
        if (!memory_copy(rebuilder->memory, rebuilder->bias + segment->p_vaddr + done,
                         rebuilder->file.items + segment->p_offset + done,
                         MIN(segment->p_filesz - done, PIECE_SIZE)))
            return false;
    vector_push(&rebuilder->loads, *segment);
    return true;
}

/* glibc adds the bias to the addresses there. */
static void read_dynamic(struct rebuilder *rebuilder, const Elf64_Phdr *segment)
{
    struct cursor entries =
        memory_cursor(rebuilder->memory, rebuilder->bias + segment->p_vaddr, segment->p_filesz);
    for (Elf64_Dyn entry; cursor_copy(&entries, &entry, sizeof entry) && entry.d_tag != DT_NULL;) {
        uint64_t value =
            entry.d_un.d_val - (entry.d_un.d_val >= rebuilder->bias ? rebuilder->bias : 0);
        if (entry.d_tag == DT_GNU_HASH)
            rebuilder->gnu_hash = value;
        else if (entry.d_tag > 0 && entry.d_tag < DT_NUM)
            rebuilder->tags[entry.d_tag] = value;
    }
}

static uint32_t table_word(const struct rebuilder *rebuilder, uint64_t table, uint64_t index)
{
    return (uint32_t)memory_int(rebuilder->memory,
                                rebuilder->bias + table + index * sizeof(uint32_t));
}

/* Only the hash table tells. GNU's has four counts, a filter, the buckets and then the chains, each
 * of which ends with an odd word. */
static uint64_t count_symbols(const struct rebuilder *rebuilder)
{
    uint64_t table = rebuilder->gnu_hash;
    if (table == 0)
        return table_word(rebuilder, rebuilder->tags[DT_HASH], 1);
    uint64_t limit = rebuilder->file.count / sizeof(Elf64_Sym);
    uint64_t bucket_count = MIN(table_word(rebuilder, table, 0), limit);
    uint64_t unhashed = table_word(rebuilder, table, 1);
    uint64_t buckets = 4 + 2 * (uint64_t)table_word(rebuilder, table, 2);
    uint64_t last = 0;
    for (uint64_t i = 0; i < bucket_count; i++)
        last = MAX(last, table_word(rebuilder, table, buckets + i));
    if (last < unhashed)
        return unhashed;
    while (last < limit &&
           !(table_word(rebuilder, table, buckets + bucket_count + last - unhashed) & 1))
        last++;
    return last + 1;
}

static Elf64_Shdr make_section(const struct rebuilder *rebuilder, uint32_t type, int tag,
                               uint64_t size, enum section link)
{
    uint64_t address = rebuilder->tags[tag];
    vector_each (load, &rebuilder->loads)
        if (address != 0 && address - load->p_vaddr < load->p_filesz)
            return (Elf64_Shdr){
                .sh_type = type,
                .sh_flags = SHF_ALLOC,
                .sh_addr = address,
                .sh_offset = load->p_offset + address - load->p_vaddr,
                .sh_size = size,
                .sh_link = link,
                .sh_info = type == SHT_DYNSYM,
                .sh_addralign = 1,
                .sh_entsize = type == SHT_RELA     ? sizeof(Elf64_Rela)
                              : type == SHT_DYNSYM ? sizeof(Elf64_Sym)
                                                   : 0,
            };
    return (Elf64_Shdr){0};
}

static void add_sections(struct rebuilder *rebuilder, Elf64_Ehdr header)
{
    const uint64_t *tags = rebuilder->tags;
    Elf64_Shdr sections[SECTION_COUNT] = {
        [STRINGS] = make_section(rebuilder, SHT_STRTAB, DT_STRTAB, tags[DT_STRSZ], NO_SECTION),
        [SYMBOLS] = make_section(rebuilder, SHT_DYNSYM, DT_SYMTAB,
                                 count_symbols(rebuilder) * sizeof(Elf64_Sym), STRINGS),
        [RELOCATIONS] = make_section(rebuilder, SHT_RELA, DT_RELA, tags[DT_RELASZ], SYMBOLS),
        [JUMP_RELOCATIONS] =
            make_section(rebuilder, SHT_RELA, DT_JMPREL, tags[DT_PLTRELSZ], SYMBOLS),
    };
    struct text *file = &rebuilder->file;
    text_repeat(file, '\0', round_up(file->count, sizeof(uint64_t)) - file->count);
    header.e_shoff = file->count;
    header.e_shentsize = sizeof *sections;
    header.e_shnum = SECTION_COUNT;
    header.e_shstrndx = STRINGS;
    text_append_bytes(file, sections, sizeof sections);
    memcpy(file->items, &header, sizeof header);
}

struct object *object_from_memory(const struct memory *memory, uintptr_t bias)
{
    struct module loaded = {.bias = bias};
    Elf64_Ehdr header;
    if (!module_read(memory, bias, &loaded) || !memory_copy(memory, bias, &header, sizeof header))
        return NULL;

    struct rebuilder rebuilder = {memory, bias};
    struct cursor segments =
        memory_cursor(memory, bias + header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
    bool is_whole = true;
    for (Elf64_Phdr segment; is_whole && cursor_copy(&segments, &segment, sizeof segment);) {
        if (segment.p_type == PT_LOAD)
            is_whole = copy_segment(&rebuilder, &segment);
        else if (segment.p_type == PT_DYNAMIC)
            read_dynamic(&rebuilder, &segment);
    }

    struct object *object = NULL;
    if (is_whole && rebuilder.file.count >= sizeof header) {
        add_sections(&rebuilder, header);
        object = object_copy(rebuilder.file.items, rebuilder.file.count);
    }
    if (object) {
        object->module.fingerprint = loaded.fingerprint;
        object->load_bias = bias;
    }
    text_deinit(&rebuilder.file);
    vector_deinit(&rebuilder.loads);
    return object;
}
