/* Between object.c and the folder of each format. */
#pragma once

#include "object/object.h"

/* The view for an object's `memory`, which reads its segments. `source` is the object. */
const void *object_view(void *source, uintptr_t address, size_t size);

/* The format provides this. It appends to `relocations`, in any order. */
void object_read_relocations(struct object *object);
