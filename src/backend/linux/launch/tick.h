/* The kernel's tick: how often a timer on a thread's CPU clock can fire. */
#pragma once

#include <stdint.h>

/* It is measured, once, only where the system's own word is not believable. */
uint32_t tick_hz(void);

/* Runs such a timer for a few ticks. Returns 0 with errno if it cannot be made, and with ETIME if
 * it does not fire. */
uint32_t tick_measure_hz(void);
