#include "base/heap.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void *checked(void *block)
{
    if (block)
        return block;
    fputs("mixprof: out of memory\n", stderr);
    _exit(EXIT_FAILURE);
}

void *heap_array(size_t count, size_t item_size)
{
    return checked(calloc(MAX(count, 1), item_size));
}

void *heap_resize(void *block, size_t count, size_t item_size)
{
    return checked(reallocarray(block, MAX(count, 1), item_size));
}

void *heap_pages(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    return checked(pages == MAP_FAILED ? NULL : pages);
}

void heap_free_pages(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}

char *heap_string(const char *string)
{
    return checked(strdup(string));
}

char *heap_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string;
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : string);
}
