/* The libraries that the process has loaded. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* False if its file has been cut short or rewritten since it was loaded. Its mapping changes with
 * the file, so reading it could crash a program that would never have used it again. */
bool library_is_intact(const struct dl_phdr_info *library);

/* As dl_iterate_phdr, for those that are intact. */
int libraries_each(int (*visit)(struct dl_phdr_info *library, size_t size, void *state),
                   void *state);
