/* The code that counts a call. Each processor has its own. */
#pragma once

#include "backend/linux/wire/counters.h"

enum { COUNTER_PRELUDE_SIZE = 24 };

/* Once there is a stub, this must stay mapped for good: a thread may be in one at any time. */
extern struct counters *counters;

extern const char counter_code[];
extern const char counter_code_end[];

/* Writes the start of a stub, which counts a call of `function` and changes only the flags. */
void counter_write_prelude(unsigned char *prelude, uint32_t function);
