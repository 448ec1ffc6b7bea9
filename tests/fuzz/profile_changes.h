/* Random changes to the values and the structure of a profile's file. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* Makes the one change that `seed` stands for, and describes it in `log`. After earlier changes it
 * may have no effect. */
void profile_change(const char *path, uint64_t seed, FILE *log);
