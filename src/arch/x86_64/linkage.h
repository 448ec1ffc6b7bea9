/* Where a call or a jump leads, when it may pass through the linker's tables. x86-64. */
#pragma once

#include "object/object.h"

/* Both are empty if it cannot be told. */
struct destination {
    uint64_t address;   /* 0 if it is in another library */
    const char *symbol; /* if the dynamic linker decides */
};

/* Of a branch to `target`. */
struct destination linkage_of_target(struct object *object, uint64_t target);
/* Of a branch through the word at `slot`. */
struct destination linkage_of_slot(struct object *object, uint64_t slot);
/* Of the call that returns to `address`. */
struct destination linkage_of_return(struct object *object, uint64_t address);
