#include "debuginfo/libdw/symbol_table.h"

#include <dlfcn.h>
#include <link.h>

#include "debuginfo/r_probe.h"
#include "profile/libraries.h"

static void add_elf_symbols(struct symbol_table *table, Dwfl_Module *module)
{
    int count = dwfl_module_getsymtab(module);
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(module, i, &entry, &address, &section, NULL, NULL);
        if (!name || !name[0])
            continue;
        table->has_fortran |= string_starts_with(name, "_gfortran_");
        if (section != SHN_UNDEF && GELF_ST_TYPE(entry.st_info) == STT_FUNC)
            vector_push(&table->symbols,
                        (struct symbol){address, entry.st_size, name,
                                        GELF_ST_BIND(entry.st_info) == STB_LOCAL ? ORIGIN_LOCAL
                                                                                 : ORIGIN_EXPORT,
                                        .is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK});
    }
}

static void add_routine(void *visitor, const char *name, uint64_t address, bool is_fortran)
{
    struct symbol_table *table = visitor;
    table->has_fortran |= is_fortran;
    if (address != 0)
        vector_push(&table->symbols, (struct symbol){address, 0, name, ORIGIN_REGISTRATION,
                                                     .is_fortran = is_fortran});
}

struct twin {
    struct symbol_table *table;
    void *handle;
    uintptr_t bias;
};

/* libm reaches its versions of exp, log and pow through selectors called __exp_finite and so on. */
static void add_selected(void *visitor, struct exported entry)
{
    struct twin *twin = visitor;
    const char *name = entry.name;
    if (entry.kind != EXPORT_SELECTOR)
        return;
    void *chosen = dlsym(twin->handle, name);
    if (string_starts_with(name, "__") && string_ends_with(name, "_finite")) {
        chosen = dlvsym(twin->handle, name, "GLIBC_2.15");
        name = arena_copy(&twin->table->arena, name + 2, strlen(name) - strlen("___finite"));
    }
    if (chosen)
        vector_push(&twin->table->symbols,
                    (struct symbol){(uintptr_t)chosen - twin->bias, 0, name, ORIGIN_SELECTOR,
                                    .is_weak = entry.is_weak});
}

/* memcpy and its like have a nameless version for each kind of CPU. This process runs on the same
 * one, so if it has the same library, its dynamic linker knows which version was picked. */
static void add_selected_versions(struct symbol_table *table, const char *path)
{
    struct twin twin = {table, dlopen(path_base(path), RTLD_LAZY | RTLD_NOLOAD)};
    struct link_map *map;
    if (!twin.handle)
        return;
    if (dlinfo(twin.handle, RTLD_DI_LINKMAP, &map) == 0) {
        struct module loaded = {.bias = twin.bias = map->l_addr};
        if (module_read(&(struct memory){0}, loaded.bias, &loaded) &&
            loaded.fingerprint == table->object->module.fingerprint)
            object_each_export(table->object, add_selected, &twin);
    }
    dlclose(twin.handle);
}

/* Of aliases, the one that people call comes first: free before __libc_free and cfree. */
static int compare_symbols(const void *first, const void *second)
{
    const struct symbol *a = first;
    const struct symbol *b = second;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    int orders[] = {
        COMPARE(a->origin, b->origin),
        COMPARE(strspn(a->name, "_"), strspn(b->name, "_")),
        COMPARE(a->is_weak, b->is_weak),
        COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@")),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i] != 0)
            return orders[i];
    return strcmp(a->name, b->name);
}

/* Keeps one symbol for each address. A routine that is registered under several names has none. */
static void merge_aliases(struct symbol_table *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        const struct symbol *alias = &table->symbols.items[i];
        struct symbol *best = kept > 0 ? &table->symbols.items[kept - 1] : NULL;
        if (!best || best->start != alias->start) {
            table->symbols.items[kept++] = *alias;
            continue;
        }
        best->size = MAX(best->size, alias->size);
        best->is_fortran |= alias->is_fortran;
        if (best->origin == ORIGIN_REGISTRATION && !string_equals(best->name, alias->name))
            best->name = "";
    }
    table->symbols.count = kept;
}

void symbol_table_init(struct symbol_table *table, struct object *object, Dwfl_Module *module,
                       const char *path)
{
    *table = (struct symbol_table){object};
    add_elf_symbols(table, module);
    r_probe_routines(object, add_routine, table);
    if (library_is(path, LIBRARY_LIBC | LIBRARY_MATH))
        add_selected_versions(table, path);
    vector_sort(&table->symbols, compare_symbols);
    merge_aliases(table);
}

void symbol_table_deinit(struct symbol_table *table)
{
    vector_deinit(&table->symbols);
    arena_deinit(&table->arena);
}

/* The last symbol that starts at or before `address`. */
static const struct symbol *find_before(const struct symbol_table *table, uint64_t address)
{
    size_t low = 0;
    for (size_t high = table->symbols.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->symbols.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &table->symbols.items[low - 1] : NULL;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address,
                                       uint64_t start)
{
    const struct symbol *symbol = find_before(table, address);
    bool covers = symbol && symbol->name[0] &&
                  (symbol->size ? address - symbol->start < symbol->size : symbol->start == start);
    return covers ? symbol : NULL;
}
