/* The executables and libraries that a process has mapped. Signal-safe.
 *
 * The table is filled from the loader's list, without the loader's lock,
 * when a walk meets an address that it does not know. Libraries come and go at the same address,
 * even behind the program's back (iconv's do), so a slot has a serial number that changes with
 * its library, and a walk checks that each library it passes through is still there.
 *
 * Any number of threads may read the table. One at a time refreshes it; the others do not wait.
 * A slot's serial is stored after its other fields and loaded before them, so a reader that sees
 * the serial sees the library too. */
#pragma once

#include "object/object.h"

enum { MODULE_LIMIT = 2048, MODULE_NONE = 0, MODULE_LIST_LIMIT = 4 * MODULE_LIMIT };

struct module_table {
    uintptr_t debug_list;      /* the address of the loader's list */
    uintptr_t program_header;  /* the address of the executable's header */
    _Atomic(void *) refresher; /* who is refreshing */
    atomic_bool is_stale;
    uint32_t reading; /* the place in the list that the refresher is at, from 1; or 0 */
    uint64_t unreadable[MODULE_LIST_LIMIT / 64 + 1]; /* places that faulted, and are passed over */
    uint64_t list_hash;
    _Atomic uint32_t last_serial;
    _Atomic uint32_t count; /* slots ever used; slot 0 is MODULE_NONE */
    struct module slots[MODULE_LIMIT];
};

/* Brings the table up to date. `owner` is any address that identifies the calling thread. */
void modules_refresh(struct module_table *table, const struct memory *memory, void *owner);

/* To be called when a walk by `owner` faulted. */
void modules_recover(struct module_table *table, void *owner);

/* Drops every library that can have been unloaded; the next walk reads them again. */
void modules_invalidate(struct module_table *table);

/* Declares that what is in the table now will never be unloaded. */
void modules_pin(struct module_table *table);

/* The slot whose code holds `pc`, or MODULE_NONE. */
uint32_t modules_find(const struct module_table *table, uintptr_t pc);

static inline bool module_is_present(const struct module *module, const struct memory *memory)
{
    return module->is_permanent || memory_word(memory, module->check_address) == module->check_word;
}
