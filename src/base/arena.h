/* Memory that is allocated piece by piece and freed at once. A zeroed arena is empty. */
#pragma once

#include "base/macros.h"

struct arena {
    struct arena_block *newest;
    char *next;
    size_t left;
};

/* A copy of `size` bytes, 8-byte aligned and followed by a NUL. It never moves. */
__attribute__((returns_nonnull)) char *arena_copy(struct arena *arena, const void *bytes,
                                                  size_t size);

/* A copy of `string`; NULL is copied as "". */
__attribute__((returns_nonnull)) char *arena_string(struct arena *arena, const char *string);

__attribute__((returns_nonnull))
PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);

void arena_deinit(struct arena *arena);
