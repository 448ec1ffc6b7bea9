/* Between binary.c and the folder of each way to read symbols and debug information. The folder
 * provides all of this, and the functions of debuginfo.h whose names start with "debuginfo". */
#pragma once

#include "debuginfo/symbol_table.h"

struct debug_reader;

/* The arguments are binary_create's, and must outlive the reader. */
struct debug_reader *debug_reader_create(struct object *object, const char *root, const char *path);
void debug_reader_destroy(struct debug_reader *reader);

/* Empty if it has none. */
struct span debug_reader_build_id(struct debug_reader *reader);

void debug_reader_add_symbols(struct debug_reader *reader, struct symbol_table *table);

/* Appends the function that holds `address`, then each call that is inlined there; or nothing, if
 * the debug information does not tell. `symbol` is the one that covers it, or NULL. */
void debug_reader_find(struct debug_reader *reader, uint64_t address, const struct symbol *symbol,
                       debug_levels *levels);

/* Visits the path of each source file, some more than once. */
void debug_reader_each_file(struct debug_reader *reader,
                            void (*visit)(void *visitor, const char *path), void *visitor);

/* A sentence on what could not be read, or NULL. */
const char *debug_reader_problem(const struct debug_reader *reader);
