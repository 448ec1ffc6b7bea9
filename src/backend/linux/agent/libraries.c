#include "backend/linux/agent/libraries.h"

#include "backend/linux/agent/faults.h"

struct inspection {
    const struct dl_phdr_info *library;
    bool is_intact;
};

/* Truncating a file discards even the pages that the process has written to. glibc adds the load
 * address to the entries of a writable dynamic segment, so those show whether that has happened. */
static void inspect(void *state)
{
    struct inspection *inspection = state;
    const struct dl_phdr_info *library = inspection->library;
    for (const Elf64_Phdr *segment = library->dlpi_phdr;
         segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
        if (segment->p_type != PT_DYNAMIC)
            continue;
        const Elf64_Dyn *entry = (const Elf64_Dyn *)(library->dlpi_addr + segment->p_vaddr);
        while (entry->d_tag != DT_NULL && entry->d_tag != DT_STRTAB)
            entry++;
        inspection->is_intact =
            entry->d_tag == DT_STRTAB &&
            (!(segment->p_flags & PF_W) || entry->d_un.d_ptr >= library->dlpi_addr);
    }
}

bool library_is_intact(const struct dl_phdr_info *library)
{
    struct inspection inspection = {library};
    return faults_try(inspect, &inspection) && inspection.is_intact;
}

struct visitor {
    int (*visit)(struct dl_phdr_info *library, size_t size, void *state);
    void *state;
};

static int visit_if_intact(struct dl_phdr_info *library, size_t size, void *state)
{
    const struct visitor *visitor = state;
    return library_is_intact(library) ? visitor->visit(library, size, visitor->state) : 0;
}

int libraries_each(int (*visit)(struct dl_phdr_info *library, size_t size, void *state),
                   void *state)
{
    return dl_iterate_phdr(visit_if_intact, &(struct visitor){visit, state});
}
