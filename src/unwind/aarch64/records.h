/* What the searches for frame records share. Signal-safe. */
#pragma once

#include "base/macros.h"
#include "unwind/eh_frame/cfi.h"
#include "unwind/search.h"

static inline const struct memory *memory_of(const struct search *search)
{
    return &search->unwinder->space->memory;
}

static inline bool find_entry(const struct search *search, uintptr_t pc, struct cfi_entry *entry)
{
    const struct module_table *modules = &search->unwinder->space->modules;
    uint32_t slot = modules_find(modules, pc);
    return slot != MODULE_NONE &&
           cfi_find(memory_of(search), modules->slots[slot].unwind_header, pc, entry);
}

static inline uintptr_t return_address_at(const struct search *search, uintptr_t slot)
{
    return code_address(memory_word(memory_of(search), slot));
}

/* Whether a search up the stack may read the word at `slot`. */
static inline bool may_go_on(const struct search *search, uintptr_t slot)
{
    const struct unwinder *unwinder = search->unwinder;
    return unwinder->guesses_left > 0 &&
           slot <= MIN(search->frame->sp + SEARCH_BYTES, unwinder->bounds.high - sizeof slot);
}

/* leaf.c: for a frame whose return address is in a register that is not known, and whose caller's
 * stack pointer is `sp`. */
bool leaf_find_caller(const struct search *search, uintptr_t sp);
