/* The sizes of a patch on x86-64. Include arch/arch.h. */
#pragma once

enum {
    PATCH_JUMP_SIZE = 5,
    PATCH_JUMP_RANGE_BITS = 31,
    PATCH_CODE_LIMIT = 64,
    PATCH_STEP_LIMIT = 10,
    /* What comes before the moved code, in a stub that hooks a function and in one that counts. */
    HOOK_PRELUDE_SIZE = 14,
    COUNTER_PRELUDE_SIZE = 24,
    /* Whether a jump can be taken out while another thread is running the function. */
    PATCH_IS_REMOVABLE_IN_USE = 1,
};
