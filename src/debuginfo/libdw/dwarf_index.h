/* Inlined calls and source lines, from DWARF. Units are indexed when they are first needed. */
#pragma once

#include <elfutils/libdw.h>

#include "debuginfo/debuginfo.h"

struct debug_info;

/* `dwarf` must outlive the result, and so do the strings that the functions below give out. */
struct debug_info *debug_info_create(Dwarf *dwarf);
void debug_info_destroy(struct debug_info *info);

struct unit_counts {
    size_t all;
    size_t without_split_part; /* built with -gsplit-dwarf, and their .dwo file could not be read */
};

struct unit_counts debug_info_count_units(const struct debug_info *info);

/* Appends the function that holds `address`, then each call that is inlined there. With line tables
 * alone, as an assembler writes them, there is one level, which has no name. */
void debug_info_find(struct debug_info *info, uint64_t address, debug_levels *levels);

/* Visits the path of each source file, some more than once. */
void debug_info_each_file(struct debug_info *info, void (*visit)(void *visitor, const char *path),
                          void *visitor);
