/* Waiting until it is safe to patch code that other threads may be running.
 *
 * A thread that is between a function's first two instructions would go on in the middle of the
 * jump that replaces them. One that is blocked is not there. */
#pragma once

#include <stdbool.h>

/* Waits up to a second for all other threads to be blocked, and says whether they are. */
bool quiet_await(void);
