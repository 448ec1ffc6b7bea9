#include "arch/linkage.h"

#include "arch/x86_64/disassembler.h"

enum { FIELD_SIZE = 4, PREFIX_BOUND = 0xf2 };

static bool has_bytes(const struct object *object, uint64_t address, const char *bytes)
{
    const void *found = memory_view(&object->memory, address, strlen(bytes));
    return found && memcmp(found, bytes, strlen(bytes)) == 0;
}

/* What the distance that ends at `end` points at. */
static uint64_t pointed_at(const struct object *object, uint64_t end)
{
    return end + (uint64_t)(int64_t)memory_int(&object->memory, end - FIELD_SIZE);
}

struct call_target linkage_of_target(struct object *object, uint64_t target)
{
    if (!object_has_stub_at(object, target))
        return (struct call_target){target};
    uint64_t jump = prologue_patch_address(object, target);
    jump += has_bytes(object, jump, (char[]){(char)PREFIX_BOUND, 0});
    if (!has_bytes(object, jump, "\xff\x25"))
        return (struct call_target){0};
    return linkage_of_slot(object, pointed_at(object, jump + 2 + FIELD_SIZE));
}

/* The end of a shorter call can look like either, but then it does not lead to a function. */
struct call_target linkage_of_return(struct object *object, uint64_t address)
{
    if (has_bytes(object, address - FIELD_SIZE - 1, "\xe8"))
        return linkage_of_target(object, pointed_at(object, address));
    if (has_bytes(object, address - FIELD_SIZE - 2, "\xff\x15"))
        return linkage_of_slot(object, pointed_at(object, address));
    return (struct call_target){0};
}
