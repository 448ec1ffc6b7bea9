/* R's heap. A large vector is a block of malloc's. A small one lies in a page that is one, so it
 * counts as allocated, and its page counts as live. See R's src/main/memory.c. */
#pragma once

#include "backend/linux/plugins/memory/meter.h"

/* Hooks the function that makes every vector. Its entry is patched, since R's own calls go through
 * no import if it is an executable, or was linked with -Bsymbolic-functions as Ubuntu's is. */
void r_heap_start(struct code_range r_code);
void r_heap_stop(void);

/* What a block is that malloc has given to `caller`. */
enum block_type r_heap_type_of(size_t size, uintptr_t caller);
