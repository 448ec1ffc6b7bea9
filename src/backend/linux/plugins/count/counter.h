/* The code that counts a call. Each processor has its own. */
#pragma once

#include "backend/linux/wire/counters.h"

/* Once there is a stub, this must stay mapped for good: a thread may be in one at any time. */
extern struct counters *counters;

extern const char counter_code[];
extern const char counter_code_end[];

/* Writes the start of a stub, which counts a call of `function` and changes nothing that can be
 * live at its entry. */
void counter_write_prelude(unsigned char *prelude, uint32_t function);

/* For `undo_prelude` in agent/detours.h. Signal-safe. */
void counter_undo_prelude(struct registers *registers, size_t offset);
