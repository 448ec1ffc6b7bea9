#include "base/heap.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RESERVE_SIZE = 32 << 20, MARGIN_SIZE = 64 << 20 };

static void *_Atomic reserve;
static void (*_Atomic on_exhaustion)(void);

static void *map_pages(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

bool heap_keep_reserve(void)
{
    return reserve || (reserve = map_pages(RESERVE_SIZE));
}

bool heap_has_room(size_t size)
{
    void *pages = map_pages(size + MARGIN_SIZE);
    heap_free_pages(pages, size + MARGIN_SIZE);
    return pages != NULL;
}

void heap_on_exhaustion(void (*handler)(void))
{
    on_exhaustion = handler;
}

void heap_make_room(void)
{
    void *pages = atomic_exchange(&reserve, NULL);
    heap_free_pages(pages, RESERVE_SIZE);
    if (pages)
        return;
    if (on_exhaustion)
        on_exhaustion();
    fputs("mixprof: out of memory\n", stderr);
    _exit(EXIT_FAILURE);
}

#define UNTIL_ALLOCATED(allocation)                                                                \
    __extension__({                                                                                \
        void *allocated_;                                                                          \
        while (!(allocated_ = (allocation)))                                                       \
            heap_make_room();                                                                      \
        allocated_;                                                                                \
    })

void *heap_array(size_t count, size_t item_size)
{
    return UNTIL_ALLOCATED(calloc(MAX(count, 1), item_size));
}

void *heap_resize(void *block, size_t count, size_t item_size)
{
    return UNTIL_ALLOCATED(reallocarray(block, MAX(count, 1), item_size));
}

void *heap_pages(size_t size)
{
    void *pages = UNTIL_ALLOCATED(map_pages(size));
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

void heap_free_pages(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}

char *heap_string(const char *string)
{
    return UNTIL_ALLOCATED(strdup(string));
}

char *heap_format(const char *format, ...)
{
    for (;; heap_make_room()) {
        va_list arguments;
        va_start(arguments, format);
        char *string;
        int length = vasprintf(&string, format, arguments);
        va_end(arguments);
        if (length >= 0)
            return string;
    }
}
