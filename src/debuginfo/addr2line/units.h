/* What addr2line does not tell of a PE file's DWARF: how each unit was compiled, and from which
 * files. Only the first entry of each unit and the head of its line table are read. */
#pragma once

#include "object/object.h"

struct unit {
    uint64_t offset; /* in .debug_info */
    const char *producer;
    const char *folder; /* where the compiler ran */
    uint64_t lines;     /* the offset of its line table; UINT64_MAX if it has none */
};

struct units {
    const struct object *object;
    VECTOR(struct unit) all;
    VECTOR(struct unit_range {
        uint64_t start;
        uint64_t size;
        size_t unit;
    }) ranges;
};

void units_init(struct units *units, const struct object *object);
void units_deinit(struct units *units);

/* The unit that .debug_aranges gives for an address of the object's, or NULL. */
const struct unit *units_find(const struct units *units, uint64_t address);

/* Visits each file of a unit as three paths, each relative to the one before unless it is
 * absolute. The first two may be empty. */
void units_each_file(const struct units *units, const struct unit *unit,
                     void (*visit)(void *visitor, const char *const parts[3]), void *visitor);
