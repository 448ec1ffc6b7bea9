/* The cache of unwind rules, each packed into a word that is not 0. Signal-safe. */
#pragma once

#include "unwind/unwind.h"

enum { SLOT_BITS = 32 };

/* Whether the library in `slot` is still mapped. Each is looked at once a walk. */
static inline bool check_module(struct unwinder *unwinder, uint32_t slot)
{
    struct address_space *space = unwinder->space;
    uint64_t bit = UINT64_C(1) << slot % 64;
    if (unwinder->checked[slot / 64] & bit)
        return true;
    if (!module_is_present(&space->modules.slots[slot], &space->memory)) {
        space->modules.is_stale = true;
        return false;
    }
    unwinder->checked[slot / 64] |= bit;
    return true;
}

static inline struct cached_rule *cache_entry(const struct unwinder *unwinder, uintptr_t pc)
{
    return &unwinder->space->rules[pc * 0x9e3779b97f4a7c15U >> (64 - RULE_CACHE_BITS)];
}

#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

/* Whether the library that a cached rule is from is still there. */
static inline bool is_current(struct unwinder *unwinder, uint64_t place)
{
    const struct module *module = &unwinder->space->modules.slots[place % MODULE_LIMIT];
    return module->serial == place >> SLOT_BITS &&
           (module->is_permanent || check_module(unwinder, place % MODULE_LIMIT));
}

/* The packed rule for the frame's pc, with its module and function filled in; or 0. */
static inline uint64_t cache_get(struct unwinder *unwinder, struct native_frame *frame)
{
    struct cached_rule *entry = cache_entry(unwinder, frame->pc);
    uint64_t packed = LOAD(entry->packed);
    uint64_t place = LOAD(entry->place);
    uint64_t function = LOAD(entry->function);
    if (packed == 0 || (LOAD(entry->check) ^ packed ^ place ^ function) != frame->pc ||
        !is_current(unwinder, place))
        return 0;
    frame->module = (uint32_t)place;
    frame->function = function;
    return packed;
}

static inline void cache_put(struct unwinder *unwinder, const struct native_frame *frame,
                             uint64_t packed)
{
    struct cached_rule *entry = cache_entry(unwinder, frame->pc);
    uint64_t serial = unwinder->space->modules.slots[frame->module].serial;
    uint64_t place = serial << SLOT_BITS | frame->module;
    STORE(entry->packed, packed);
    STORE(entry->place, place);
    STORE(entry->function, frame->function);
    STORE(entry->check, frame->pc ^ packed ^ place ^ frame->function);
}
