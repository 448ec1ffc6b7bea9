/* The names of a library's functions, by address.
 *
 * A name is given only for an address that its symbol covers, or that lies in the function that
 * the unwind table starts at that symbol. The nearest symbol is never used: in a stripped library
 * it is usually another function's. */
#pragma once

#include "debuginfo/debuginfo.h"

struct symbol_table {
    struct object *object;
    symbol_vector symbols;
    struct arena arena;
    bool has_fortran; /* it registers Fortran routines, or uses gfortran's library */
};

/* To be called once the object's symbols are in `symbols`. Adds the routines that it registers with
 * R, and keeps the best symbol for each address. */
void symbol_table_finish(struct symbol_table *table);
void symbol_table_deinit(struct symbol_table *table);

/* The best symbol for `address`, or NULL. `start` is its function's by the unwind table, or 0. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address,
                                       uint64_t start);
