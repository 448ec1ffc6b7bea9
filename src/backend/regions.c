#include "backend/regions.h"

#include "base/hash.h"
#include "os/os.h"

enum { PAUSE_NS = 1000 };

static bool has_name(const struct event_region *region, const char *name, size_t size)
{
    return memcmp(region->name, name, size) == 0 && region->name[size] == '\0';
}

/* The region's number, or 0 and the free slot that ends the search. A slot is read only once, since
 * another thread may fill it. It is filled last, so whoever sees a number sees the region too. */
static uint32_t look_up(struct region_table *table, uint32_t parent, const char *name, size_t size,
                        _Atomic uint16_t **slot)
{
    const size_t count = COUNT_OF(table->slots);
    for (size_t i = hash_bytes(parent, name, size) % count;; i = (i + 1) % count) {
        *slot = &table->slots[i];
        uint32_t number = **slot;
        const struct event_region *region = &table->regions[number];
        if (number == 0 || (region->parent == parent && has_name(region, name, size)))
            return number;
    }
}

/* 0 if there is no room for it. */
static uint32_t find_region(const struct region_store *store, uint32_t parent, const char *name,
                            size_t size)
{
    struct region_table *table = store->table;
    _Atomic uint16_t *slot;
    uint32_t number = look_up(table, parent, name, size, &slot);
    if (number != 0)
        return number;
    while (atomic_exchange(&table->is_adding, true))
        clock_sleep(PAUSE_NS);
    if (look_up(table, parent, name, size, &slot) == 0 && table->count + 1 < REGION_LIMIT) {
        struct event_region *region = &table->regions[table->count + 1];
        *region = (struct event_region){table->count + 1, parent};
        memcpy(region->name, name, size);
        if (!store->announce || store->announce(region))
            *slot = (uint16_t)++table->count;
    }
    number = *slot;
    table->is_adding = false;
    return number;
}

/* A region that begins inside itself is counted, but its time is running already. */
static void open_region(const struct region_store *store, struct region_stack *stack,
                        struct open_region *open, const char *name)
{
    const struct event_region *regions = store->table->regions;
    size_t size = strnlen(name, REGION_NAME_SIZE - 1);
    while (size > 0 && (name[size] & 0xc0) == 0x80)
        size--;
    *open = (struct open_region){.outer = stack->current};
    for (uint32_t outer = open->outer; outer != 0 && !open->counted; outer = regions[outer].parent)
        if (has_name(&regions[outer], name, size))
            open->counted = outer;
    if (!open->counted && (open->counted = find_region(store, open->outer, name, size)) != 0) {
        stack->current = open->counted;
        open->time = clock_now();
        open->cpu_ns = clock_thread_cpu();
    }
    store->totals[open->counted].count++;
}

unsigned region_begin(const struct region_store *store, struct region_stack *stack,
                      const char *name)
{
    unsigned depth = stack->depth++;
    if (depth < REGION_DEPTH_LIMIT)
        open_region(store, stack, &stack->open[depth], name ? name : "");
    else
        store->totals[0].count++;
    return depth;
}

void region_end_to(const struct region_store *store, struct region_stack *stack, unsigned depth)
{
    while (stack->depth > depth) {
        if (--stack->depth >= REGION_DEPTH_LIMIT)
            continue;
        const struct open_region *open = &stack->open[stack->depth];
        if (open->time != 0) {
            struct region_totals *totals = &store->totals[open->counted];
            totals->cpu_ns += clock_thread_cpu() - open->cpu_ns;
            totals->wall_ns += clock_now() - open->time;
        }
        stack->current = open->outer;
    }
}
