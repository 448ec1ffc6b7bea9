/* The part of object.h that is the same for every format. */
#include "object/format.h"

const void *object_view(void *source, uintptr_t address, size_t size)
{
    const struct object *object = source;
    vector_each (segment, &object->segments) {
        uint64_t offset = address - segment->address;
        if (offset < segment->size && size <= segment->size - offset)
            return object->bytes + segment->offset + offset;
    }
    return NULL;
}

static void match_export(void *visitor, struct exported symbol)
{
    struct exported *wanted = visitor;
    if (string_equals(symbol.name, wanted->name))
        wanted->address = symbol.address;
}

uint64_t object_export(const struct object *object, const char *name)
{
    struct exported wanted = {name};
    object_each_export(object, match_export, &wanted);
    return wanted.address;
}

static int compare_relocations(const void *a, const void *b)
{
    return COMPARE(((const struct relocation *)a)->address,
                   ((const struct relocation *)b)->address);
}

const relocation_vector *object_relocations(struct object *object)
{
    if (!object->relocations.items) {
        vector_reserve(&object->relocations, 1);
        object_read_relocations(object);
        vector_sort(&object->relocations, compare_relocations);
    }
    return &object->relocations;
}

const struct relocation *object_relocation(struct object *object, uint64_t address)
{
    const relocation_vector *all = object_relocations(object);
    return bsearch(&(struct relocation){address}, all->items, all->count, sizeof *all->items,
                   compare_relocations);
}
