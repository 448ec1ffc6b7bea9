/* What addr2line does not tell of a PE file's DWARF: how each unit was compiled, and from which
 * files. Of a unit's entries, only the first is read. */
#pragma once

#include "object/object.h"

enum { UNIT_FILE_PARTS = 3 };

struct unit_file {
    /* Each is relative to the one before, unless it is absolute. Any may be empty. */
    const char *parts[UNIT_FILE_PARTS];
};

struct unit_range {
    uint64_t start;
    uint64_t size;
    size_t unit;
};

struct unit {
    uint64_t offset; /* in .debug_info */
    const char *producer;
    const char *folder; /* where the compiler ran */
    uint64_t lines;     /* the offset of its line table; UINT64_MAX if it has none */
    /* For units_default_file. */
    bool has_read_lines;
    struct unit_file default_file;
    VECTOR(struct unit_range) unset_ranges;
};

struct units {
    const struct object *object;
    VECTOR(struct unit) all;
    VECTOR(struct unit_range) ranges;
    bool may_lack_ranges; /* only GNU's tools are sure to list a unit in .debug_aranges */
};

void units_init(struct units *units, const struct object *object);
void units_deinit(struct units *units);

/* The unit that .debug_aranges gives for an address of the object's, or NULL. */
struct unit *units_find(const struct units *units, uint64_t address);

void units_each_file(const struct units *units, const struct unit *unit,
                     void (*visit)(void *visitor, const struct unit_file *file), void *visitor);

/* The file of `address` if the line table, of DWARF 5, has named none by then; else NULL. That is
 * file 1, but binutils 2.40 takes file 0, and so gives a header's lines to the main source. */
const struct unit_file *units_default_file(const struct units *units, struct unit *unit,
                                           uint64_t address);
