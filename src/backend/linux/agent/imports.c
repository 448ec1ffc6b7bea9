#include "backend/linux/agent/imports.h"

#include <dlfcn.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/linux/agent/libraries.h"
#include "backend/linux/machine.h"
#include "base/macros.h"

struct relro_query {
    const struct link_map *library;
    uintptr_t page;
    uintptr_t page_size;
    bool is_read_only;
};

static int check_relro(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    struct relro_query *query = data;
    for (int i = 0; library->dlpi_addr == query->library->l_addr && i < library->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &library->dlpi_phdr[i];
        /* The loader protects the pages that end within the segment. */
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        uintptr_t page_end = query->page + query->page_size;
        if (segment->p_type == PT_GNU_RELRO && page_end > start &&
            page_end <= start + segment->p_memsz)
            query->is_read_only = true;
    }
    return query->is_read_only;
}

static void write_slot(const struct link_map *library, uintptr_t offset, uintptr_t value)
{
    uintptr_t slot = library->l_addr + offset;
    if (*(const uintptr_t *)slot == value)
        return;
    uintptr_t page_size = (uintptr_t)getpagesize();
    struct relro_query query = {library, slot & ~(page_size - 1), page_size, false};
    dl_iterate_phdr(check_relro, &query);
    if (query.is_read_only && mprotect((void *)query.page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n((uintptr_t *)slot, value, __ATOMIC_RELEASE);
    if (query.is_read_only)
        mprotect((void *)query.page, page_size, PROT_READ);
}

/* glibc has already added the load address to the entries that hold one. */
static uintptr_t dynamic_entry(const struct link_map *library, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

void imports_redirect(const struct link_map *library, const struct redirector *redirector)
{
    const struct redirection *redirections = redirector->redirections;
    /* Debian's R calls through the PLT; conda-forge's is built without one. */
    static const Elf64_Sxword tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_entry(library, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(library, DT_STRTAB);
    for (size_t i = 0; symbols && names && i < COUNT_OF(tables); i++) {
        const Elf64_Rela *relocations = (const Elf64_Rela *)dynamic_entry(library, tables[i][0]);
        size_t count = relocations ? dynamic_entry(library, tables[i][1]) / sizeof *relocations : 0;
        for (size_t j = 0; j < count; j++) {
            uint32_t type = ELF64_R_TYPE(relocations[j].r_info);
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[j].r_info)];
            if (!machine_is_import(type) ||
                (symbol->st_shndx != SHN_UNDEF && !redirector->includes_own))
                continue;
            for (size_t k = 0; k < redirector->count; k++)
                if (string_equals(names + symbol->st_name, redirections[k].name))
                    write_slot(library, relocations[j].r_offset,
                               (uintptr_t)redirections[k].replacement);
        }
    }
}

/* One entry of the linker's list. */
struct listing {
    size_t skipped;
    unsigned long long unloads;
    bool has_imports;
    char name[PATH_MAX];
};

/* The vDSO imports nothing, and glibc does not add the load address to its entries. */
static int read_listing(struct dl_phdr_info *info, size_t size, void *state)
{
    (void)size;
    struct listing *listing = state;
    listing->unloads = info->dlpi_subs;
    if (listing->skipped-- > 0)
        return false;
    if (!library_is_intact(info))
        return true;
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++)
        listing->has_imports |= segment->p_type == PT_DYNAMIC && (segment->p_flags & PF_W);
    memcpy(listing->name, info->dlpi_name, strnlen(info->dlpi_name, PATH_MAX - 1));
    return true;
}

/* A library is listed before it is relocated, so it is opened again, which waits for that. */
void imports_redirect_all(struct redirector *redirector)
{
    for (;; redirector->done++) {
        struct listing listing = {redirector->done};
        bool is_listed = dl_iterate_phdr(read_listing, &listing);
        if (listing.unloads != redirector->unloads) {
            redirector->unloads = listing.unloads;
            redirector->done = SIZE_MAX; /* the list has shifted, so it is gone through again */
            continue;
        }
        if (!is_listed)
            break;
        bool is_wanted =
            listing.has_imports && !string_starts_with(path_base(listing.name), "libmixprof-");
        void *handle = is_wanted
                           ? dlopen(listing.name[0] ? listing.name : NULL, RTLD_LAZY | RTLD_NOLOAD)
                           : NULL;
        struct link_map *library;
        if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0)
            imports_redirect(library, redirector);
        if (handle)
            dlclose(handle);
    }
    dlerror(); /* the program must not see a failed lookup */
}

/* The library that defines what is at `address`, or NULL. */
static struct link_map *find_definer(void *address)
{
    Dl_info info;
    const Elf64_Sym *symbol = NULL;
    struct link_map *library = NULL;
    if (dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT) &&
        (!symbol || symbol->st_shndx != SHN_UNDEF))
        dladdr1(address, &info, (void **)&library, RTLD_DL_LINKMAP);
    return library;
}

/* If an executable at a fixed address takes a function's address, then that is its own jump through
 * its imports, for everyone. */
void *imports_resolve(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    for (struct link_map *library = function && !find_definer(function) ? _r_debug.r_map->l_next
                                                                        : NULL;
         library; library = library->l_next) {
        void *handle = dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD);
        function = handle ? dlsym(handle, name) : NULL;
        if (handle)
            dlclose(handle);
        if (function && find_definer(function) == library)
            break;
    }
    dlerror(); /* the program must not see a failed lookup */
    return function;
}
