/* What arch_interpret knows of values in memory, however it decodes instructions. */
#pragma once

#include "arch/arch.h"

enum { SPILL_LIMIT = 32 };

struct value_memory {
    struct object *object;
    const struct code_observer *observer;
    /* The words that were stored on the stack. */
    struct spill {
        uint64_t offset;
        struct value value;
    } spills[SPILL_LIMIT];
    size_t spill_count;
};

struct value value_plus(struct value value, int64_t offset);
struct value value_load(struct value_memory *memory, struct value address);

/* Tells the observer, unless it is to the stack. */
void value_store(struct value_memory *memory, struct value address, struct value value);
