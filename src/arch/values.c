#include "arch/values.h"

struct value value_plus(struct value value, int64_t offset)
{
    if (value.kind == VALUE_UNKNOWN || (value.kind == VALUE_VARIABLE && offset != 0))
        return (struct value){0};
    return (struct value){value.kind, value.number + (uint64_t)offset};
}

static struct spill *find_spill(struct value_memory *memory, uint64_t offset)
{
    for (size_t i = 0; i < memory->spill_count; i++)
        if (memory->spills[i].offset == offset)
            return &memory->spills[i];
    return NULL;
}

struct value value_load(struct value_memory *memory, struct value address)
{
    if (address.kind == VALUE_STACK && find_spill(memory, address.number))
        return find_spill(memory, address.number)->value;
    if (address.kind != VALUE_CONSTANT)
        return (struct value){0};
    bool is_link = object_has_link_at(memory->object, address.number);
    uint64_t target = is_link ? object_pointer(memory->object, address.number) : 0;
    return target ? (struct value){VALUE_CONSTANT, target}
                  : (struct value){VALUE_VARIABLE, address.number};
}

void value_store(struct value_memory *memory, struct value address, struct value value)
{
    if (address.kind == VALUE_STACK) {
        struct spill *spill = find_spill(memory, address.number);
        if (!spill && memory->spill_count < SPILL_LIMIT)
            spill = &memory->spills[memory->spill_count++];
        if (spill)
            *spill = (struct spill){address.number, value};
    } else if (address.kind != VALUE_UNKNOWN && memory->observer->store) {
        memory->observer->store(memory->observer->context, address, value);
    }
}
