/* Finding a binary's debug information with libdw, and resolving addresses by that and its symbols.
 */
#include "debuginfo/debuginfo.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#include "base/table.h"
#include "debuginfo/libdw/debug_files.h"
#include "debuginfo/libdw/debug_server.h"
#include "debuginfo/libdw/dwarf_index.h"
#include "debuginfo/libdw/symbol_table.h"
#include "debuginfo/r_probe.h"
#include "os/os.h"
#include "profile/libraries.h"

enum { SOURCE_SIZE_LIMIT = 16 << 20, CODE_SIZE_LIMIT = 1 << 20, FIRST_WITH_ZSTD = 189 };

struct binary {
    struct object *object;
    const char *root;
    const char *path;
    const char *problem;
    bool has_separate_dwarf;
    Dwfl *session;
    Dwfl_Module *module;
    bool has_symbols;
    struct symbol_table symbols;
    uint64_t collector;
    uint64_t duplicator;
    bool has_tried_debug_info;
    struct debug_info *debug_info;
    Dwarf_Addr debug_bias;
    struct table named_symbols;
    VECTOR(struct names) names;
    struct table saved_paths;
    VECTOR(struct text) saved_texts;
    struct arena arena;
};

static int lend_image(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                      char **path, Elf **elf)
{
    (void)module, (void)base;
    const struct object *object = ((const struct binary *)*user_data)->object;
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
    struct binary *binary = *user_data;
    GElf_Addr address;
    const char *own_link =
        dwelf_elf_gnu_debuglink(dwfl_module_getelf(module, &address), &(GElf_Word){0});
    bool is_shared = link && !(own_link && string_equals(link, own_link));
    const void *shared_id = NULL;
    const unsigned char *own_id = NULL;
    ssize_t size = is_shared ? dwelf_dwarf_gnu_debugaltlink(dwfl_module_getdwarf(module, &address),
                                                            &link, &shared_id)
                             : dwfl_module_build_id(module, &own_id, &address);
    struct debug_request request = {binary->root,
                                    binary->path,
                                    {is_shared ? shared_id : own_id, (size_t)MAX(size, 0)},
                                    link,
                                    checksum};
    int fd = debug_file_open(&request, found, &binary->problem);
    binary->has_separate_dwarf |= fd >= 0 && debug_file_has_dwarf(fd);
    return fd;
}

struct binary *binary_create(struct object *object, const char *root, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = lend_image,
                                             .find_debuginfo = find_debug_file};
    struct binary *binary = HEAP_NEW(struct binary);
    binary->object = object;
    binary->root = root;
    binary->path = arena_string(&binary->arena, path);
    binary->session = dwfl_begin(&callbacks);
    binary->module = dwfl_report_module(binary->session, path, object->start, object->end);
    dwfl_report_end(binary->session, NULL, NULL);
    void **user_data;
    if (dwfl_module_info(binary->module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL))
        *user_data = binary;
    return binary;
}

void binary_destroy(struct binary *binary)
{
    if (binary->debug_info)
        debug_info_destroy(binary->debug_info);
    symbol_table_deinit(&binary->symbols);
    dwfl_end(binary->session);
    object_close(binary->object);
    vector_each (text, &binary->saved_texts)
        text_deinit(text);
    vector_deinit(&binary->saved_texts);
    vector_deinit(&binary->names);
    table_deinit(&binary->saved_paths);
    table_deinit(&binary->named_symbols);
    arena_deinit(&binary->arena);
    free(binary);
}

bool binary_is_intact(const struct binary *binary)
{
    return object_is_intact(binary->object);
}

const char *binary_build_id(struct binary *binary)
{
    const unsigned char *bits;
    GElf_Addr address;
    dwfl_module_getelf(binary->module, &address);
    int size = dwfl_module_build_id(binary->module, &bits, &address);
    struct text text = {0};
    for (int i = 0; i < size; i++)
        text_format(&text, "%02x", bits[i]);
    const char *id = size > 0 ? arena_string(&binary->arena, text_string(&text)) : NULL;
    text_deinit(&text);
    return id;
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
static void open_debug_info(struct binary *binary)
{
    Dwarf *dwarf = dwfl_module_getdwarf(binary->module, &binary->debug_bias);
    binary->debug_info = dwarf ? debug_info_create(dwarf) : NULL;
    struct unit_counts units =
        dwarf ? debug_info_count_units(binary->debug_info) : (struct unit_counts){0};
    if (units.all == 0 &&
        (binary->has_separate_dwarf || object_has_section(binary->object, ".debug_info")))
        binary->problem = arena_format(
            &binary->arena, "%s has no lines: elfutils %s cannot read its debug information.%s",
            path_base(binary->path), dwfl_version(NULL),
            reads_zstd() ? "" : " If it was built with -gz=zstd, use -gz=zlib.");
    else if (units.without_split_part > 0)
        binary->problem =
            arena_format(&binary->arena,
                         "%s lacks its inlined functions: it was built with -gsplit-dwarf, and its "
                         ".dwo files are gone or cannot be read.",
                         path_base(binary->path));
}

/* The C library's DWARF takes a tenth of a second to inflate, for lines that nobody can change. */
static struct debug_info *debug_info_of(struct binary *binary)
{
    if (!binary->has_tried_debug_info && !library_is(binary->path, LIBRARY_SYSTEM)) {
        if (debug_server_interruption())
            binary->problem = debug_server_interruption();
        else
            open_debug_info(binary);
    }
    binary->has_tried_debug_info = true;
    return binary->debug_info;
}

const char *binary_problem(const struct binary *binary)
{
    return binary->problem;
}

struct names binary_name_symbol(struct binary *binary, const struct symbol *symbol)
{
    bool is_new;
    uint32_t number =
        table_intern(&binary->named_symbols, &symbol->start, sizeof symbol->start, &is_new);
    struct names *names = vector_at(&binary->names, number);
    if (!is_new)
        return *names;
    /* Fortran compilers write names in lower case, with an underscore after. */
    const char *name = symbol->name;
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    bool may_be_fortran = binary->symbols.has_fortran || library_is(binary->path, LIBRARY_BLAS);
    bool looks_fortran = length > 1 && name[0] != '_' && name[length - 1] == '_' &&
                         (!name[length] || name[length] == '.');
    enum language language = symbol->is_fortran || (may_be_fortran && looks_fortran)
                                 ? LANGUAGE_FORTRAN
                                 : LANGUAGE_UNKNOWN;
    if (symbol->origin == ORIGIN_REGISTRATION)
        *names = (struct names){name, name, language};
    else
        *names = names_from_symbol(&binary->arena, name, language);
    return *names;
}

const symbol_vector *binary_symbols(struct binary *binary)
{
    if (!binary->has_symbols) {
        symbol_table_init(&binary->symbols, binary->object, binary->module, binary->path);
        binary->collector = r_probe_collector(binary->object);
        binary->duplicator = r_probe_duplicator(binary->object);
        binary->has_symbols = true;
    }
    return &binary->symbols.symbols;
}

const struct symbol *binary_find_symbol(struct binary *binary, uint64_t address, uint64_t start)
{
    binary_symbols(binary);
    return symbol_table_find(&binary->symbols, address, start);
}

void binary_locate(struct binary *binary, uint64_t address, struct code_location *location)
{
    struct extent entry;
    object_function_at(binary->object, address, &entry);
    location->start = entry.start;
    const struct symbol *symbol = binary_find_symbol(binary, address, location->start);
    if (symbol)
        location->start = symbol->start;
    size_t size = symbol && symbol->size ? symbol->size : entry.end - entry.start;
    const char *code = size <= CODE_SIZE_LIMIT
                           ? memory_view(&binary->object->memory, location->start, size)
                           : NULL;
    location->code = (struct span){code, code ? size : 0};
    location->role = ROLE_NONE;
    if (location->start != 0 && location->start == binary->collector)
        location->role = ROLE_COLLECTOR;
    else if (location->start != 0 && location->start == binary->duplicator)
        location->role = ROLE_DUPLICATOR;
    else if (!symbol && object_has_stub_at(binary->object, address))
        location->role = ROLE_STUB;

    location->levels.count = 0;
    if (debug_info_of(binary))
        debug_info_find(binary->debug_info, address - binary->debug_bias, &location->levels);
    struct debug_function *outermost = &vector_at(&location->levels, 0)->function;
    /* A mangled symbol has the parameters of a function that DWARF gives only a plain name. */
    if (symbol && !outermost->names.name)
        outermost->names = binary_name_symbol(binary, symbol);
    else if (symbol && !outermost->has_linkage_name && string_starts_with(symbol->name, "_Z"))
        outermost->names.full_name = binary_name_symbol(binary, symbol).full_name;
}

static bool read_unchanged(const struct binary *binary, const char *path, struct text *text)
{
    struct timespec built = binary->object->modified;
    struct stat status;
    char *own = path_in_root(binary->root, path);
    bool is_read =
        path[0] == '/' && stat(own, &status) == 0 &&
        (status.st_mtim.tv_sec < built.tv_sec ||
         (status.st_mtim.tv_sec == built.tv_sec && status.st_mtim.tv_nsec <= built.tv_nsec)) &&
        file_read(own, SOURCE_SIZE_LIMIT, text);
    free(own);
    return is_read;
}

bool source_is_foreign(const char *root, const char *path)
{
    static const char *const marks[] = {"/usr/include/",    "/usr/local/include/", "/usr/share/R/",
                                        "/include/c++/",    "/lib/gcc/",           "/lib/clang/",
                                        "/lib/R/include/",  "/src/conda-prefix/",  "/rustc/",
                                        "/.cargo/registry/"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(path, marks[i]))
            return true;
    const char *include = strstr(path, "/include/");
    char *marker = heap_format("%.*s/Meta/package.rds", include ? (int)(include - path) : 0, path);
    bool is_installed = include && path_exists_in(root, marker);
    free(marker);
    return is_installed;
}

/* Foreign headers, hundreds of them, stay where they are. */
static void save_source(void *visitor, const char *path)
{
    struct binary *binary = visitor;
    struct text text = {0};
    if (!table_find(&binary->saved_paths, path, strlen(path)) &&
        !source_is_foreign(binary->root, path) && read_unchanged(binary, path, &text))
        *vector_at(&binary->saved_texts, table_intern_string(&binary->saved_paths, path, NULL)) =
            text;
    else
        text_deinit(&text);
}

void binary_save_sources(struct binary *binary)
{
    /* The program is waiting, so there is no search for a separate debug file. */
    if (object_has_section(binary->object, ".debug_line") && debug_info_of(binary))
        debug_info_each_file(binary->debug_info, save_source, binary);
}

bool binary_read_source(const struct binary *binary, const char *path, struct text *text)
{
    uint32_t number = table_find(&binary->saved_paths, path, strlen(path));
    if (number == 0)
        return read_unchanged(binary, path, text);
    const struct text *saved = &binary->saved_texts.items[number];
    text_truncate(text, 0);
    text_append_bytes(text, text_string(saved), saved->count);
    return true;
}
