/* Signal-safe. */
#include "rstack/r_object.h"

#include "base/guest.h"

/* Lists may be circular while R changes them, so every loop has a limit. */
enum {
    ATTRIBUTE_LIMIT = 32,
    BINDING_LIMIT = 20000,
    PROMISE_CHAIN_LIMIT = 4,
    STRING_LIMIT = 1 << 22,
};

struct span r_text(const struct memory *memory, r_object object)
{
    enum r_type type = r_type_of(memory, object);
    if (type == R_SYMBOL)
        object = r_symbol_string(memory, object);
    else if (type == R_STRINGS)
        object = r_element(memory, object, R_STRINGS, 0);
    size_t size = r_length(memory, object, R_STRING);
    const char *bytes =
        size > 0 && size <= STRING_LIMIT ? memory_view(memory, object + R_DATA_OFFSET, size) : NULL;
    return bytes ? (struct span){bytes, size} : R_NAME("");
}

static r_object find_tagged(const struct memory *memory, r_object cell, struct span name, int limit)
{
    for (; limit > 0 && r_type_of(memory, cell) == R_PAIRLIST; limit--) {
        struct span tag = r_text(memory, r_tag(memory, cell));
        if (tag.size == name.size && memcmp(tag.bytes, name.bytes, name.size) == 0)
            return r_car(memory, cell);
        cell = r_cdr(memory, cell);
    }
    return 0;
}

r_object r_attribute(const struct memory *memory, r_object object, const char *name)
{
    if (r_type_of(memory, object) == R_NIL)
        return 0;
    return find_tagged(memory, memory_word(memory, object + R_ATTRIBUTES_OFFSET),
                       (struct span){name, strlen(name)}, ATTRIBUTE_LIMIT);
}

r_object r_forced(const struct memory *memory, r_object object)
{
    for (int i = 0; i < PROMISE_CHAIN_LIMIT && r_type_of(memory, object) == R_PROMISE; i++)
        object = r_promise_value(memory, object);
    return object;
}

/* Environments pick a bucket by P. J. Weinberger's hash of the name, over signed characters. */
static uint32_t name_hash(struct span name)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < name.size; i++) {
        hash = (hash << 4) + (uint32_t)(int32_t)(signed char)name.bytes[i];
        uint32_t top = hash & 0xf0000000;
        hash ^= top | top >> 24;
    }
    return hash;
}

r_object r_variable(const struct memory *memory, r_object environment, struct span name)
{
    r_object table = r_environment_table(memory, environment);
    size_t buckets = r_length(memory, table, R_LIST);
    r_object chain = buckets ? r_element(memory, table, R_LIST, name_hash(name) % buckets)
                             : r_environment_frame(memory, environment);
    return r_forced(memory, find_tagged(memory, chain, name, BINDING_LIMIT));
}

static r_object find_holder(const struct memory *memory, r_object cell, r_object value, int *budget)
{
    for (; --*budget > 0 && r_type_of(memory, cell) == R_PAIRLIST; cell = r_cdr(memory, cell))
        if (r_forced(memory, r_car(memory, cell)) == value)
            return r_tag(memory, cell);
    return 0;
}

r_object r_variable_holding(const struct memory *memory, r_object environment, r_object value)
{
    int budget = BINDING_LIMIT;
    r_object table = r_environment_table(memory, environment);
    size_t buckets = r_length(memory, table, R_LIST);
    r_object symbol = find_holder(memory, r_environment_frame(memory, environment), value, &budget);
    for (size_t i = 0; !symbol && i < buckets && budget > 0; i++)
        symbol = find_holder(memory, r_element(memory, table, R_LIST, i), value, &budget);
    return symbol;
}
