/* An ELF file, read as if it were loaded at address 0. It holds no descriptor. */
#pragma once

#include <gelf.h>
#include <time.h>

#include "base/vector.h"
#include "unwind/eh_frame/cfi.h"
#include "unwind/modules.h"

struct object {
    char *bytes;
    size_t size;
    bool is_mapped;
    struct timespec modified;
    uintptr_t load_bias; /* where it was loaded, if it is from a process and not from its file */
    Elf *elf;
    struct memory memory;
    struct module module;
    VECTOR(GElf_Phdr) segments;
    bool has_relocations;
    VECTOR(struct relocation) relocations;
};

enum object_access {
    OBJECT_MAP,
    OBJECT_COPY, /* for a file that may be overwritten */
};

/* NULL if `fd` is not an x86-64 executable or library. */
struct object *object_open(int fd, enum object_access access);

struct object *object_copy(const void *file, size_t size);

/* The kernel's vDSO, which is the same in every process. */
struct object *object_open_vdso(void);

/* False if its file has been cut short or rewritten. What is read from it then is wrong. */
bool object_is_intact(const struct object *object);

void object_close(struct object *object);

/* The address of a symbol that the object exports, or 0. */
uint64_t object_export(const struct object *object, const char *name);

/* Visits the symbols of the dynamic table that the object defines. */
void object_each_export(const struct object *object,
                        void (*visit)(void *visitor, const char *name, const GElf_Sym *symbol),
                        void *visitor);

/* What the dynamic linker makes of a word. */
struct relocation {
    uint64_t address;
    uint64_t value;     /* 0 if it points into another library */
    const char *symbol; /* NULL if it needs none */
};

/* The relocation of the word at `address`, or NULL. */
const struct relocation *object_relocation(struct object *object, uint64_t address);

/* The pointer stored at `address`, once relocated; or 0. */
uint64_t object_pointer(struct object *object, uint64_t address);

/* The name of the section that holds `address`, or "". */
const char *object_section_at(const struct object *object, uint64_t address);

bool object_has_section(const struct object *object, const char *name);

/* The function that holds `address`, by the unwind table. */
static inline bool object_function_at(const struct object *object, uint64_t address,
                                      struct cfi_entry *entry)
{
    return object->module.unwind_header != 0 &&
           cfi_find(&object->memory, object->module.unwind_header, address, entry);
}
