/* A PE image's table of functions and their unwind information, as Microsoft's "x64 exception
 * handling" describes them. A function that neither calls nor touches the stack needs no entry. */
#pragma once

#include "object/object.h"

enum { PDATA_CHAIN_LIMIT = 32 };

/* The addresses are relative to the image's base. */
struct pdata_entry {
    uint32_t start;
    uint32_t end;
    uint32_t info;
};

struct pdata_info {
    uint8_t version;
    uint8_t frame_register; /* as instructions number it; 0 if there is none */
    uint32_t frame_offset;  /* of that register, above the fixed part of the frame */
    struct cursor codes;
    bool is_chained; /* the code continues `parent`, whose prologue has run */
    struct pdata_entry parent;
};

bool pdata_at(const struct memory *memory, const struct module *module, size_t index,
              struct pdata_entry *entry);

/* The index of the first entry that ends after `pc`. */
size_t pdata_search(const struct memory *memory, const struct module *module, uintptr_t pc);

bool pdata_find(const struct memory *memory, const struct module *module, uintptr_t pc,
                struct pdata_entry *entry);

bool pdata_read_info(const struct memory *memory, const struct module *module,
                     const struct pdata_entry *entry, struct pdata_info *info);

/* The entry at which the function starts that `entry` is a part of. */
struct pdata_entry pdata_primary(const struct memory *memory, const struct module *module,
                                 struct pdata_entry entry);
