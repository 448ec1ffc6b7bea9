/* The functions that a PE file's symbol table and exports name. */
#pragma once

#include "debuginfo/symbol_table.h"

void pe_symbols_add(struct symbol_table *table);
