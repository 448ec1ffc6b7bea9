#include "debuginfo/libdw/elf_symbols.h"

#include <dlfcn.h>
#include <link.h>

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

void elf_symbols_add(struct symbol_table *table, Dwfl_Module *module, const char *path)
{
    add_elf_symbols(table, module);
    if (library_is(path, LIBRARY_LIBC | LIBRARY_MATH))
        add_selected_versions(table, path);
}
