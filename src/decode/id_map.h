/* What the numbers in one walker's stacks mean, and how its stacks become the profile's. */
#pragma once

#include "decode/script.h"
#include "decode/symbolizer.h"
#include "rstack/item.h"

/* Set the first three fields in a zeroed dictionary. */
struct dictionary {
    struct catalog *catalog;
    const struct entry_process *process;
    const struct script *script; /* NULL unless the process reads it */

    VECTOR(struct mapped_library) modules;
    VECTOR(struct definition) definitions;
};

/* Takes an EVENT_MODULE, EVENT_FUNCTION or EVENT_SOURCE. */
void dictionary_define(struct dictionary *dictionary, struct entry *entry);

/* The stack that is `parent` with `item` on top. */
uint32_t dictionary_extend(struct dictionary *dictionary, uint32_t parent, struct stack_item item);

void dictionary_deinit(struct dictionary *dictionary);
