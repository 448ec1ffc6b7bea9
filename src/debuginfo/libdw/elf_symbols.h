/* The functions that an ELF file's symbol tables name. */
#pragma once

#include <elfutils/libdwfl.h>

#include "debuginfo/symbol_table.h"

/* `path` tells whether this process has the same library loaded. */
void elf_symbols_add(struct symbol_table *table, Dwfl_Module *module, const char *path);
