/* The sizes of a patch on AArch64. Include arch/arch.h. */
#pragma once

enum {
    PATCH_JUMP_SIZE = 4,
    PATCH_JUMP_RANGE_BITS = 27,
    PATCH_CODE_LIMIT = 32,
    PATCH_STEP_LIMIT = 5,
    /* The moved code has an address here, which it loads since it cannot work it out from its own.
     */
    PATCH_POINTER_OFFSET = 24,
    /* What comes before the moved code, in a stub that hooks a function and in one that counts. */
    HOOK_PRELUDE_SIZE = 24,
    COUNTER_PRELUDE_SIZE = 32,
    /* Whether a jump can be taken out while another thread is running the function. The
     * architecture says what that thread does only if the old and the new instruction are both
     * branches or the like. */
    PATCH_IS_REMOVABLE_IN_USE = 0,
};
