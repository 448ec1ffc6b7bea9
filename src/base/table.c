#include "base/table.h"

#include "base/hash.h"

enum { FIRST_SLOT_COUNT = 64 };

/* Open addressing with linear probing, at most half full. */
struct table_slot {
    uint32_t hash;
    uint32_t number;
};

static struct table_slot *slot_for(const struct table *table, const void *key, size_t size,
                                   uint32_t hash)
{
    size_t mask = table->slot_count - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        struct table_slot *slot = &table->slots[i];
        if (slot->number == 0)
            return slot;
        if (slot->hash != hash)
            continue;
        const struct table_key *known = &table->keys.items[slot->number - 1];
        if (known->size == size && (size == 0 || memcmp(known->bytes, key, size) == 0))
            return slot;
    }
}

static void grow(struct table *table)
{
    size_t count = MAX(table->slot_count * 2, FIRST_SLOT_COUNT);
    struct table_slot *slots = heap_array(count, sizeof *slots);
    for (size_t old = 0; old < table->slot_count; old++) {
        if (table->slots[old].number == 0)
            continue;
        size_t i = table->slots[old].hash & (count - 1);
        while (slots[i].number != 0)
            i = (i + 1) & (count - 1);
        slots[i] = table->slots[old];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
}

uint32_t table_intern(struct table *table, const void *key, size_t size, bool *added)
{
    if (table->keys.count * 2 >= table->slot_count)
        grow(table);
    uint32_t hash = (uint32_t)hash_bytes(0, key, size);
    struct table_slot *slot = slot_for(table, key, size, hash);
    if (added)
        *added = slot->number == 0;
    if (slot->number == 0) {
        vector_push(&table->keys, (struct table_key){arena_copy(&table->arena, key, size), size});
        *slot = (struct table_slot){hash, table_count(table)};
    }
    return slot->number;
}

uint32_t table_find(const struct table *table, const void *key, size_t size)
{
    if (table->slot_count == 0)
        return 0;
    return slot_for(table, key, size, (uint32_t)hash_bytes(0, key, size))->number;
}

void table_deinit(struct table *table)
{
    free(table->slots);
    vector_deinit(&table->keys);
    arena_deinit(&table->arena);
    *table = (struct table){0};
}
