/* An object of a library whose file is gone, from the memory of a process that has it loaded.
 *
 * It has the code, the unwind table and what the dynamic linker uses: no local symbols and no debug
 * information. */
#pragma once

#include "object/object.h"

/* The library whose ELF header is at `bias`, or NULL. */
struct object *object_from_memory(const struct memory *memory, uintptr_t bias);
