/* A PE file's sections, symbols and functions. */
#include <unistd.h>

#include "object/format.h"
#include "object/pe/pdata.h"
#include "object/pe/pe.h"
#include "os/os.h"

enum {
    PIECE_SIZE = 1 << 20,
    SIZE_LIMIT = 1 << 30,
    SYMBOL_SIZE = 18,
    SYMBOL_IS_FUNCTION = 0x20,
    CLASS_GLOBAL = 2,
    CLASS_STATIC = 3,
};

static const void *view_bytes(void *source, uintptr_t offset, size_t size)
{
    const struct object *object = source;
    return offset <= object->size && size <= object->size - offset ? object->bytes + offset : NULL;
}

/* Of a section, what is in `object`'s bytes. */
static struct segment segment_of(const struct object *object, const struct pe_section *section)
{
    uint64_t offset = object->load_bias ? section->address : section->file_offset;
    uint64_t size = object->load_bias ? section->size : MIN(section->size, section->file_size);
    offset = MIN(offset, object->size);
    return (struct segment){section->address, offset, MIN(size, object->size - offset),
                            section->flags & PE_SECTION_EXECUTES};
}

static bool read_sections(struct object *object, struct pe_file *file)
{
    struct pe_headers pe;
    if (!pe_read_headers(&(struct memory){view_bytes, object}, 0, &pe))
        return false;
    file->header = pe.header;
    object->end = pe.header.image_size;
    vector_push(&object->segments,
                (struct segment){.size = MIN(pe.header.headers_size, object->size)});
    for (struct pe_section section; cursor_copy(&pe.sections, &section, sizeof section);) {
        vector_push(&file->sections, section);
        vector_push(&object->segments, segment_of(object, &section));
    }
    return true;
}

/* Takes over `bytes`: a file, or if `load_bias` is not 0, the image that was loaded there. */
static struct object *object_create(char *bytes, size_t size, uintptr_t load_bias)
{
    struct object *object = HEAP_NEW(struct object);
    object->bytes = bytes;
    object->size = size;
    object->load_bias = load_bias;
    object->memory = (struct memory){object_view, object};
    object->parser = HEAP_NEW(struct pe_file);
    if (read_sections(object, object->parser) && module_read(&object->memory, 0, &object->module))
        return object;
    object_close(object);
    return NULL;
}

/* The file is always copied, since Windows lets nobody replace one that is mapped. */
struct object *object_open(int fd, enum object_access access)
{
    (void)access;
    struct file_status status;
    if (!descriptor_status(fd, &status) || status.kind != FILE_REGULAR || status.size > SIZE_LIMIT)
        return NULL;
    char *bytes = malloc(status.size);
    if (!bytes)
        return NULL;
    size_t size = 0;
    for (ptrdiff_t part; size < status.size && (part = descriptor_read_at(fd, size, bytes + size,
                                                                          status.size - size)) > 0;)
        size += (size_t)part;
    struct object *object = object_create(bytes, size, 0);
    if (object)
        object->modified = status.modified;
    return object;
}

struct object *object_open_path(const char *path)
{
    int fd = file_open_to_read(path);
    struct object *object = fd >= 0 ? object_open(fd, OBJECT_COPY) : NULL;
    if (fd >= 0)
        close(fd);
    return object;
}

struct object *object_copy(const void *file, size_t size)
{
    char *bytes = malloc(size);
    return bytes ? object_create(memcpy(bytes, file, size), size, 0) : NULL;
}

static bool copy_range(const struct memory *memory, uintptr_t bias, char *image, size_t start,
                       size_t end)
{
    for (size_t at = start; at < end; at += PIECE_SIZE)
        if (!memory_copy(memory, bias + at, image + at, MIN(end - at, PIECE_SIZE)))
            return false;
    return true;
}

struct object *object_from_memory(const struct memory *memory, uintptr_t bias)
{
    struct pe_headers pe;
    if (bias == 0 || !pe_read_headers(memory, bias, &pe) || pe.header.image_size > SIZE_LIMIT)
        return NULL;
    size_t size = pe.header.image_size;
    char *image = calloc(size, 1);
    bool is_whole = image && copy_range(memory, bias, image, 0, MIN(pe.header.headers_size, size));
    /* Debug sections have long names, which are not loaded. */
    for (struct pe_section section;
         is_whole && cursor_copy(&pe.sections, &section, sizeof section);)
        if (section.name[0] != '/')
            is_whole = copy_range(memory, bias, image, section.address,
                                  MIN((size_t)section.address + section.size, size));
    if (is_whole)
        return object_create(image, size, bias);
    free(image);
    return NULL;
}

bool object_is_intact(const struct object *object)
{
    return !object->is_mapped;
}

void object_close(struct object *object)
{
    struct pe_file *file = object->parser;
    vector_deinit(&file->sections);
    vector_deinit(&object->segments);
    vector_deinit(&object->relocations);
    free(file);
    free(object->bytes);
    free(object);
}

/* The symbols, and after them the strings. Neither is loaded. */
static struct cursor symbols_of(const struct object *object)
{
    size_t offset = pe_file_of(object)->header.symbol_offset;
    bool has_symbols = offset != 0 && offset <= object->size && object->load_bias == 0;
    return cursor_over(has_symbols ? object->bytes + offset : NULL, object->size - offset);
}

static struct span long_name(const struct object *object, size_t offset)
{
    struct cursor strings = symbols_of(object);
    cursor_take(&strings, (size_t)pe_file_of(object)->header.symbol_count * SYMBOL_SIZE + offset);
    const char *name = cursor_string(&strings);
    return (struct span){name, strlen(name)};
}

static struct span short_name(const char name[PE_NAME_SIZE])
{
    return (struct span){name, strnlen(name, PE_NAME_SIZE)};
}

/* A long name is written as a slash and its offset among the strings. */
static struct span section_name(const struct object *object, const struct pe_section *section)
{
    char digits[PE_NAME_SIZE] = "";
    memcpy(digits, section->name + 1, PE_NAME_SIZE - 1);
    return section->name[0] == '/' ? long_name(object, strtoul(digits, NULL, 10))
                                   : short_name(section->name);
}

const struct pe_section *pe_section_at(const struct object *object, uint64_t address)
{
    vector_each (section, &pe_file_of(object)->sections)
        if (address - section->address < section->size)
            return section;
    return NULL;
}

struct cursor pe_section_named(const struct object *object, const char *name)
{
    vector_each (section, &pe_file_of(object)->sections) {
        struct segment segment = segment_of(object, section);
        if (span_equals(section_name(object, section), name))
            return cursor_over(object->bytes + segment.offset, segment.size);
    }
    return cursor_over(NULL, 0);
}

bool object_has_section(const struct object *object, const char *name)
{
    return !pe_section_named(object, name).failed;
}

void pe_each_symbol(const struct object *object,
                    void (*visit)(void *visitor, struct span name, uint64_t address,
                                  bool is_global),
                    void *visitor)
{
    const struct pe_file *file = pe_file_of(object);
    struct cursor symbols = symbols_of(object);
    for (uint64_t i = 0; i < file->header.symbol_count && !symbols.failed; i++) {
        const char *name = cursor_take(&symbols, PE_NAME_SIZE);
        uint64_t offset = cursor_unsigned(&symbols, sizeof(uint32_t));
        uint64_t section = cursor_unsigned(&symbols, sizeof(uint16_t)) - 1;
        uint64_t type = cursor_unsigned(&symbols, sizeof(uint16_t));
        uint8_t class = cursor_byte(&symbols);
        uint8_t extra_count = cursor_byte(&symbols);
        cursor_take(&symbols, (size_t)extra_count * SYMBOL_SIZE);
        i += extra_count;
        if (symbols.failed || section >= file->sections.count ||
            !(file->sections.items[section].flags & PE_SECTION_EXECUTES) ||
            !(class == CLASS_GLOBAL || (class == CLASS_STATIC && type == SYMBOL_IS_FUNCTION)))
            continue;
        uint32_t words[2];
        memcpy(words, name, sizeof words);
        visit(visitor, words[0] == 0 ? long_name(object, words[1]) : short_name(name),
              file->sections.items[section].address + offset, class == CLASS_GLOBAL);
    }
}

static struct extent extent_of(const struct object *object, struct pdata_entry entry)
{
    entry = pdata_primary(&object->memory, &object->module, entry);
    return (struct extent){entry.start, entry.end};
}

bool object_function_at(const struct object *object, uint64_t address, struct extent *function)
{
    struct pdata_entry entry;
    bool is_found = pdata_find(&object->memory, &object->module, address, &entry);
    *function = is_found ? extent_of(object, entry) : (struct extent){0};
    return is_found;
}

bool object_nth_function(const struct object *object, size_t index, struct extent *function)
{
    struct pdata_entry entry = {0};
    bool is_found = pdata_at(&object->memory, &object->module, index, &entry);
    *function = (struct extent){entry.start, entry.end};
    return is_found;
}
