/* What a compiler says of itself in DW_AT_producer. */
#pragma once

#include "base/macros.h"

/* GCC lists its options, of which the last -O counts. */
static inline bool producer_is_unoptimised_gcc(const char *producer)
{
    const char *level = "0";
    for (const char *at = producer; (at = strstr(at, " -O")); at++)
        level = at + strlen(" -O");
    return string_starts_with(producer, "GNU ") && strstr(producer, " -") && level[0] == '0';
}
