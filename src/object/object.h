/* Executables and libraries: as a process has them loaded, and as files. Each object format has a
 * folder here that implements it. */
#pragma once

#include <stdatomic.h>
#include <time.h>

#include "base/memory.h"
#include "base/vector.h"

/* Loaded code. These three functions are signal-safe. */

struct module {
    /* For the table of modules: see unwind/modules.h. */
    _Atomic uint32_t serial; /* 0 while the slot is free */
    bool is_permanent;       /* loaded with the program, so never unloaded */
    atomic_bool is_announced;

    uintptr_t check_address; /* of a word that tells this library from another at its place */
    uintptr_t check_word;
    uintptr_t code_start;
    uintptr_t code_end;
    uintptr_t bias; /* run-time address minus the address in the file */
    uintptr_t unwind_header;
    uintptr_t thread_start; /* the outermost function, if it is here and no table marks it; or 0 */
    uintptr_t path; /* the address of a string, which is empty for the executable; UTF-16 in PE */
    uint64_t fingerprint; /* from the build id, or else the headers: a file and its mapping agree */
};

/* Reads the object whose header is at `header` into `module`, whose `bias` must be set. */
bool module_read(const struct memory *memory, uintptr_t header, struct module *module);

/* An entry of the loader's list, which is read without the loader's lock. */
struct loader_entry {
    uintptr_t next;
    uintptr_t header; /* 0 for an executable at a fixed address */
    uintptr_t bias;
    uintptr_t path;
    uint64_t hash; /* changes if the entry does */
};

/* The address of the first entry, or 0 while the list cannot be trusted. */
uintptr_t loader_first_entry(const struct memory *memory, uintptr_t list);
bool loader_read_entry(const struct memory *memory, uintptr_t address, struct loader_entry *entry);

/* A file, read as if it were loaded at address 0. It holds no descriptor. */

struct segment {
    uint64_t address;
    uint64_t offset; /* in the file */
    uint64_t size;   /* likewise */
    bool is_code;
};

/* What the loader makes of a word. */
struct relocation {
    uint64_t address;
    uint64_t value;     /* 0 if it points into another library */
    const char *symbol; /* NULL if it needs none */
};

typedef VECTOR(struct relocation) relocation_vector;

struct object {
    char *bytes;
    size_t size;
    bool is_mapped;
    struct timespec modified;
    uintptr_t load_bias; /* where it was loaded, if it is from a process and not from its file */
    struct memory memory;
    struct module module;
    VECTOR(struct segment) segments;
    uint64_t start; /* of all that is loaded */
    uint64_t end;
    relocation_vector relocations; /* see object_relocations */
    void *parser;                  /* the format's own */
};

enum object_access {
    OBJECT_MAP,
    OBJECT_COPY, /* for a file that may be overwritten */
};

/* NULL if `fd` is no executable or library. */
struct object *object_open(int fd, enum object_access access);
struct object *object_open_path(const char *path);
struct object *object_copy(const void *file, size_t size);

/* For a library whose file is gone: what a process has loaded at `bias`, or NULL. It has the code,
 * the unwind table and what the loader uses, but no local symbols and no debug information. */
struct object *object_from_memory(const struct memory *memory, uintptr_t bias);

/* False if its file has been cut short or rewritten. What is read from it then is wrong. */
bool object_is_intact(const struct object *object);

void object_close(struct object *object);

struct exported {
    const char *name;
    uint64_t address;
    enum { EXPORT_DATA, EXPORT_FUNCTION, EXPORT_SELECTOR } kind; /* a selector picks a function */
    bool is_weak;
};

void object_each_export(const struct object *object,
                        void (*visit)(void *visitor, struct exported symbol), void *visitor);

/* The address of a symbol that it exports, or 0. */
uint64_t object_export(const struct object *object, const char *name);

/* All of them, by address; and that of the word at `address`, or NULL. */
const relocation_vector *object_relocations(struct object *object);
const struct relocation *object_relocation(struct object *object, uint64_t address);

/* The pointer stored at `address`, once relocated; or 0. */
uint64_t object_pointer(struct object *object, uint64_t address);

/* Whether `address` is in the linker's jumps to other functions, or in the pointers that they use.
 */
bool object_has_stub_at(const struct object *object, uint64_t address);
bool object_has_link_at(const struct object *object, uint64_t address);

bool object_has_section(const struct object *object, const char *name);

/* A function by the unwind table, which gives its true extent even in a stripped file. */
struct extent {
    uint64_t start;
    uint64_t end;
    bool is_signal_frame;
};

bool object_function_at(const struct object *object, uint64_t address, struct extent *function);

/* The functions, in order of address. Fails after the last. */
bool object_nth_function(const struct object *object, size_t index, struct extent *function);
