#include "arch/linkage.h"

struct call_target linkage_of_slot(struct object *object, uint64_t slot)
{
    const struct relocation *link = object_relocation(object, slot);
    if (!link || !object_has_link_at(object, slot))
        return (struct call_target){0};
    return (struct call_target){link->value, link->symbol};
}

struct call_target arch_target_of_return(struct object *object, uint64_t address)
{
    struct call_target found = linkage_of_return(object, address);
    struct extent entry;
    if (!object_function_at(object, found.address, &entry) || entry.start != found.address)
        found.address = 0;
    return found;
}
