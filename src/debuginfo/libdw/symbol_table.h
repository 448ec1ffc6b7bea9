/* The names of a library's functions, by address.
 *
 * A name is given only for an address that its symbol covers, or that lies in the function that
 * the unwind table starts at that symbol. The nearest symbol is never used: in a stripped library
 * it is usually another function's. */
#pragma once

#include <elfutils/libdwfl.h>

#include "base/arena.h"
#include "object/object.h"

/* Where a name comes from. Of several for one address, the first kind is best. */
enum symbol_origin {
    ORIGIN_SELECTOR, /* libc's name for the version of a function that it picks for this CPU */
    ORIGIN_EXPORT,
    ORIGIN_LOCAL,
    ORIGIN_REGISTRATION, /* the name that R was given */
};

struct symbol {
    uint64_t start;
    uint64_t size; /* 0 if unknown */
    const char *name;
    enum symbol_origin origin;
    bool is_weak;
    bool is_fortran;
};

struct symbol_table {
    struct object *object;
    VECTOR(struct symbol) symbols;
    struct arena arena;
    bool has_fortran; /* it registers Fortran routines, or uses gfortran's library */
};

/* `path` tells whether this process has the same library loaded. */
void symbol_table_init(struct symbol_table *table, struct object *object, Dwfl_Module *module,
                       const char *path);
void symbol_table_deinit(struct symbol_table *table);

/* The best symbol for `address`, or NULL. `start` is its function's by the unwind table, or 0. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address,
                                       uint64_t start);
