/* What the Linux back end needs for each processor. Each has a folder here that implements it. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "arch/arch.h"

/* context.c. Signal-safe. */

void registers_from_context(struct registers *registers, const ucontext_t *context);

/* ptrace.c: reads the registers of a thread that ptrace has stopped, and makes sure that the stop
 * will not cause a system call to fail. */
bool machine_take_stopped_thread(pid_t tid, struct registers *registers);

/* detour.c, for the agent. */

/* Whether a relocation is of a word through which a library calls an imported function. */
bool machine_is_import(uint32_t relocation_type);

/* Whether the processor checks return addresses, which moved calls would not pass. */
bool machine_has_shadow_stack(void);

/* Writes a patch's moved instructions at `code`, for a library that is loaded at `bias`. */
void machine_write_moved_code(unsigned char *code, const struct patch *patch, uintptr_t bias);

/* Writes the start of a stub that sends the function's calls to `hook`, however far that is.
 * Returns the address at which the hook can call the function itself. */
uintptr_t machine_write_hook(unsigned char prelude[HOOK_PRELUDE_SIZE], const struct patch *patch,
                             uintptr_t bias, uintptr_t hook);

/* The flags for mprotect that the loader gave to the code of the library at `bias`. */
int machine_code_protection(uintptr_t bias);

/* Each changes a function's entry in one step, so that another thread runs the old code or the new.
 */
void machine_write_entry(uintptr_t address, const unsigned char bytes[PATCH_JUMP_SIZE]);
void machine_write_entry_jump(uintptr_t address, uintptr_t target);

/* Makes the registers of a function that has moved neither its stack pointer nor its return address
 * those of its caller. Signal-safe. */
void machine_leave_leaf(struct registers *registers);
