/* Sending a library's functions through stubs, by a jump at each entry. Only memory is changed.
 *
 * A stub is its owner's prelude and then the function's moved instructions. Stubs are never
 * unmapped, since a thread may be in one at any time. */
#pragma once

#include "arch/arch.h"

struct detours;

struct detour_request {
    uintptr_t bias;
    const struct patch *patches;
    size_t count;
    size_t prelude_size;
    void (*write_prelude)(void *state, size_t index, unsigned char *prelude);
    void *state;
    /* For a thread that is `offset` bytes into a prelude: puts back the stack pointer, the return
     * address and the callee-saved registers. It may be NULL if those never change. Signal-safe. */
    void (*undo_prelude)(struct registers *registers, size_t offset);
    /* The code that the prelude calls, if any. It must change none of them. */
    uintptr_t helper;
    uintptr_t helper_end;
};

/* Makes the stubs and the jumps; or returns NULL with errno, and has changed nothing. No other
 * thread may be running the functions. */
struct detours *detours_install(const struct detour_request *request);

/* Whether the jumps are there. A library that was loaded again at its address has none. */
bool detours_are_in_place(const struct detours *detours);
/* Takes the jumps out again. The library must still be loaded. See PATCH_IS_REMOVABLE_IN_USE. */
void detours_remove(struct detours *detours);

/* If the registers are those of a thread in a stub, makes them what they would be in the function
 * itself. Signal-safe. */
bool detours_resolve(struct registers *registers);
