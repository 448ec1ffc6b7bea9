/* The hash table: it numbers distinct keys 1, 2, 3... in the order that it first sees them.
 *
 * Values live in a vector beside it, indexed by that number; 0 means "none". Keys are bytes, so
 * a struct used as a key must have no padding. A zeroed table is empty. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct table_key {
    const char *bytes;
    size_t size;
};

struct table {
    struct table_slot *slots;
    size_t slot_count;
    VECTOR(struct table_key) keys;
    struct arena arena;
};

/* The key's number. `added`, if given, says whether the key is new. */
uint32_t table_intern(struct table *table, const void *key, size_t size, bool *added);

/* The key's number, or 0. */
uint32_t table_find(const struct table *table, const void *key, size_t size);

static inline uint32_t table_intern_string(struct table *table, const char *key, bool *added)
{
    return table_intern(table, key, strlen(key), added);
}

static inline uint32_t table_count(const struct table *table)
{
    return (uint32_t)table->keys.count;
}

/* The table's own copy of a key: aligned, NUL-terminated, and valid until table_deinit. */
static inline const void *table_key(const struct table *table, uint32_t number)
{
    return table->keys.items[number - 1].bytes;
}

void table_deinit(struct table *table);
