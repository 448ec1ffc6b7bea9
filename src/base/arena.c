#include "base/arena.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/text.h"

enum { BLOCK_SIZE = 16 * 1024 };

struct arena_block {
    struct arena_block *older;
    char bytes[];
};

char *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    size_t needed = round_up(size + 1, sizeof(uint64_t));
    if (needed > arena->left) {
        arena->left = MAX(needed, BLOCK_SIZE);
        struct arena_block *block = heap_array(1, sizeof *block + arena->left);
        block->older = arena->newest;
        arena->newest = block;
        arena->next = block->bytes;
    }
    char *copy = arena->next;
    arena->next += needed;
    arena->left -= needed;
    if (size > 0)
        memcpy(copy, bytes, size);
    return copy;
}

char *arena_string(struct arena *arena, const char *string)
{
    return arena_copy(arena, string, string ? strlen(string) : 0);
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    char *copy = arena_copy(arena, text.items, text.count);
    text_deinit(&text);
    return copy;
}

void arena_deinit(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    *arena = (struct arena){0};
}
