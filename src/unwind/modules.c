/* Signal-safe. */
#include "unwind/modules.h"

#include "base/hash.h"
#include "base/macros.h"

#include "base/guest.h"

uint32_t modules_find(const struct module_table *table, uintptr_t pc)
{
    for (uint32_t slot = 1, count = table->count; slot < count; slot++) {
        const struct module *module = &table->slots[slot];
        if (module->serial != 0 && pc >= module->code_start && pc < module->code_end)
            return slot;
    }
    return MODULE_NONE;
}

/* The slot that holds `found`, which gets a free one if it is new. */
static uint32_t admit(struct module_table *table, const struct module *found)
{
    uint32_t count = MAX(table->count, 1);
    uint32_t vacant = count;
    for (uint32_t slot = count - 1; slot > MODULE_NONE; slot--) {
        const struct module *known = &table->slots[slot];
        if (known->serial == 0)
            vacant = slot;
        else if (known->code_start == found->code_start && known->path == found->path &&
                 known->fingerprint == found->fingerprint)
            return slot;
    }
    if (vacant == MODULE_LIMIT)
        return MODULE_NONE;
    table->slots[vacant] = *found;
    table->slots[vacant].serial = ++table->last_serial;
    table->count = MAX(count, vacant + 1);
    return vacant;
}

static uint64_t hash_list(const struct memory *memory, uintptr_t first)
{
    uint64_t hash = 0;
    struct loader_entry entry = {first};
    for (int i = 0; i < MODULE_LIST_LIMIT && loader_read_entry(memory, entry.next, &entry); i++)
        hash = hash_word(hash, entry.hash);
    return hash;
}

static void read_list(struct module_table *table, const struct memory *memory, uintptr_t first)
{
    bool listed[MODULE_LIMIT] = {false};
    struct loader_entry entry = {first};
    for (uint32_t place = 1;
         place <= MODULE_LIST_LIMIT && loader_read_entry(memory, entry.next, &entry); place++) {
        uintptr_t header = place == 1 && entry.header == 0 ? table->program_header : entry.header;
        struct module found = {.bias = entry.bias, .path = entry.path};
        table->reading = place;
        atomic_signal_fence(memory_order_seq_cst);
        if (!(table->unreadable[place / 64] >> place % 64 & 1) &&
            module_read(memory, header, &found))
            listed[admit(table, &found)] = true;
    }
    table->reading = 0;
    for (uint32_t slot = 1; slot < table->count; slot++)
        if (!listed[slot])
            table->slots[slot].serial = 0;
}

void modules_refresh(struct module_table *table, const struct memory *memory, void *owner)
{
    void *nobody = NULL;
    if (!atomic_compare_exchange_strong(&table->refresher, &nobody, owner))
        return;
    uintptr_t first = loader_first_entry(memory, table->debug_list);
    if (first != 0) {
        uint64_t hash = hash_list(memory, first);
        if (hash != table->list_hash)
            memset(table->unreadable, 0, sizeof table->unreadable);
        if (atomic_exchange(&table->is_stale, false) || hash != table->list_hash) {
            table->list_hash = hash;
            read_list(table, memory, first);
        }
    }
    table->refresher = NULL;
}

void modules_recover(struct module_table *table, void *owner)
{
    table->is_stale = true;
    if (table->refresher == owner) {
        table->unreadable[table->reading / 64] |= UINT64_C(1) << table->reading % 64;
        table->refresher = NULL;
    }
}

void modules_invalidate(struct module_table *table)
{
    for (uint32_t slot = 1; slot < table->count; slot++)
        if (!table->slots[slot].is_permanent)
            table->slots[slot].serial = 0;
    table->is_stale = true;
}

void modules_pin(struct module_table *table)
{
    for (uint32_t slot = 1; slot < table->count; slot++)
        table->slots[slot].is_permanent = true;
}
