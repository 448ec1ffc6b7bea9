/* What only the unwinder for x86-64 asks of the code. Signal-safe. */
#pragma once

#include "arch/arch.h"

/* The most that a function's frame can hold, to judge by its first instructions: unless it uses
 * alloca, its return address is no farther than this from its stack pointer. */
size_t arch_frame_limit(const struct memory *memory, uintptr_t function);
