/* The functions that this library stands in front of. Each passes the call on to the allocator that
 * the program would have used, whichever that is. */
#pragma once

#include "backend/linux/plugins/memory/meter.h"

/* malloc.c */

/* For a library that was not preloaded: takes the program's own functions for the next ones. */
void malloc_hooks_resolve(void);
extern struct redirector malloc_hooks;

/* An address in the allocator's code. */
void *malloc_hooks_allocator(void);

/* operators.c */

/* The C++ runtime's operators call malloc, but another allocator has its own. */
void operator_hooks_resolve(struct code_range allocator);
extern struct redirector operator_hooks;

/* By this an operator knows that its allocator has called a hook, so that nothing counts twice. */
extern __thread const void *last_allocated;

/* mappings.c */

/* What the allocator maps is counted as it is handed out. For regular expressions R
 * reserves a stack of 64 MB, which it hardly touches. */
void mapping_hooks_resolve(struct code_range allocator, struct code_range regex, bool is_preloaded);
extern struct redirector mapping_hooks;
