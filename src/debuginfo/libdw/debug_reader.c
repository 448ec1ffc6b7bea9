/* Finding and opening a binary's debug information with libdw. */
#include "debuginfo/debug_reader.h"

#include <elfutils/libdwelf.h>

#include "debuginfo/libdw/debug_files.h"
#include "debuginfo/libdw/debug_server.h"
#include "debuginfo/libdw/dwarf_index.h"
#include "debuginfo/libdw/elf_symbols.h"
#include "profile/libraries.h"

enum { FIRST_WITH_ZSTD = 189 };

struct debug_reader {
    struct object *object;
    const char *root;
    const char *path;
    const char *problem;
    bool has_separate_dwarf;
    Dwfl *session;
    Dwfl_Module *module;
    bool has_tried_debug_info;
    struct debug_info *debug_info;
    Dwarf_Addr debug_bias;
    struct arena arena;
};

static int lend_image(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                      char **path, Elf **elf)
{
    (void)module, (void)base;
    const struct object *object = ((const struct debug_reader *)*user_data)->object;
    *path = heap_string(name);
    *elf = elf_memory(object->bytes, object->size);
    return -1;
}

/* libdw asks for the binary's debug file, and later for one that this shares with others, if dwz
 * has made such a one. */
static int find_debug_file(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)name, (void)base, (void)path;
    struct debug_reader *reader = *user_data;
    GElf_Addr address;
    const char *own_link =
        dwelf_elf_gnu_debuglink(dwfl_module_getelf(module, &address), &(GElf_Word){0});
    bool is_shared = link && !(own_link && string_equals(link, own_link));
    const void *shared_id = NULL;
    const unsigned char *own_id = NULL;
    ssize_t size = is_shared ? dwelf_dwarf_gnu_debugaltlink(dwfl_module_getdwarf(module, &address),
                                                            &link, &shared_id)
                             : dwfl_module_build_id(module, &own_id, &address);
    struct debug_request request = {reader->root,
                                    reader->path,
                                    {is_shared ? shared_id : own_id, (size_t)MAX(size, 0)},
                                    link,
                                    checksum};
    int fd = debug_file_open(&request, found, &reader->problem);
    reader->has_separate_dwarf |= fd >= 0 && debug_file_has_dwarf(fd);
    return fd;
}

struct debug_reader *debug_reader_create(struct object *object, const char *root, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = lend_image,
                                             .find_debuginfo = find_debug_file};
    struct debug_reader *reader = HEAP_NEW(struct debug_reader);
    *reader = (struct debug_reader){object, root, path, .session = dwfl_begin(&callbacks)};
    reader->module = dwfl_report_module(reader->session, path, object->start, object->end);
    dwfl_report_end(reader->session, NULL, NULL);
    void **user_data;
    if (dwfl_module_info(reader->module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL))
        *user_data = reader;
    return reader;
}

void debug_reader_destroy(struct debug_reader *reader)
{
    if (reader->debug_info)
        debug_info_destroy(reader->debug_info);
    dwfl_end(reader->session);
    arena_deinit(&reader->arena);
    free(reader);
}

struct span debug_reader_build_id(struct debug_reader *reader)
{
    const unsigned char *bits = NULL;
    GElf_Addr address;
    dwfl_module_getelf(reader->module, &address);
    int size = dwfl_module_build_id(reader->module, &bits, &address);
    return (struct span){(const char *)bits, (size_t)MAX(size, 0)};
}

void debug_reader_add_symbols(struct debug_reader *reader, struct symbol_table *table)
{
    elf_symbols_add(table, reader->module, reader->path);
}

static bool reads_zstd(void)
{
    char *rest;
    return strtol(dwfl_version(NULL), &rest, 10) > 0 ||
           strtol(rest + 1, NULL, 10) >= FIRST_WITH_ZSTD;
}

const char *debuginfo_check_formats(void)
{
    return reads_zstd() ? NULL
                        : "Debug information that is compressed with zstd (-gz=zstd) cannot be "
                          "read: that takes elfutils 0.189.";
}

/* A binary that has line tables but yields no unit is in a form that the library does not know. */
static void open_debug_info(struct debug_reader *reader)
{
    Dwarf *dwarf = dwfl_module_getdwarf(reader->module, &reader->debug_bias);
    reader->debug_info = dwarf ? debug_info_create(dwarf) : NULL;
    struct unit_counts units =
        dwarf ? debug_info_count_units(reader->debug_info) : (struct unit_counts){0};
    if (units.all == 0 &&
        (reader->has_separate_dwarf || object_has_section(reader->object, ".debug_info")))
        reader->problem = arena_format(
            &reader->arena, "%s has no lines: elfutils %s cannot read its debug information.%s",
            path_base(reader->path), dwfl_version(NULL),
            reads_zstd() ? "" : " If it was built with -gz=zstd, use -gz=zlib.");
    else if (units.without_split_part > 0)
        reader->problem =
            arena_format(&reader->arena,
                         "%s lacks its inlined functions: it was built with -gsplit-dwarf, and its "
                         ".dwo files are gone or cannot be read.",
                         path_base(reader->path));
}

/* The C library's DWARF takes a tenth of a second to inflate, for lines that nobody can change. */
static struct debug_info *debug_info_of(struct debug_reader *reader)
{
    if (!reader->has_tried_debug_info && !library_is(reader->path, LIBRARY_SYSTEM)) {
        if (debug_server_interruption())
            reader->problem = debug_server_interruption();
        else
            open_debug_info(reader);
    }
    reader->has_tried_debug_info = true;
    return reader->debug_info;
}

void debug_reader_find(struct debug_reader *reader, uint64_t address, const struct symbol *symbol,
                       debug_levels *levels)
{
    (void)symbol;
    if (debug_info_of(reader))
        debug_info_find(reader->debug_info, address - reader->debug_bias, levels);
}

void debug_reader_each_file(struct debug_reader *reader,
                            void (*visit)(void *visitor, const char *path), void *visitor)
{
    if (debug_info_of(reader))
        debug_info_each_file(reader->debug_info, visit, visitor);
}

const char *debug_reader_problem(const struct debug_reader *reader)
{
    return reader->problem;
}
