#include "base/heap.h"
#include "os/os.h"
#include "os/windows/errors.h"
#include "os/windows/handles.h"

enum { MARGIN_SIZE = 64 << 20 };

/* Pages that are not touched take no memory, but they count against the system's commit limit. */
static void *map_zeros(size_t size)
{
    return VirtualAlloc(NULL, MAX(size, 1), MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void *pages_create(size_t size)
{
    void *pages;
    while (!(pages = map_zeros(size)))
        heap_make_room();
    return pages;
}

void pages_destroy(void *pages, size_t size)
{
    (void)size;
    if (pages)
        VirtualFree(pages, 0, MEM_RELEASE);
}

size_t pages_size(void)
{
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

bool pages_are_available(size_t size)
{
    void *pages = map_zeros(size + MARGIN_SIZE);
    return pages && VirtualFree(pages, 0, MEM_RELEASE);
}

char *mapped_file_open(int fd, size_t size)
{
    HANDLE mapping = CreateFileMappingW(handle_of_descriptor(fd), NULL, PAGE_WRITECOPY, 0, 0, NULL);
    char *bytes = mapping ? MapViewOfFile(mapping, FILE_MAP_COPY, 0, 0, size) : NULL;
    if (!bytes)
        windows_fail();
    if (mapping)
        CloseHandle(mapping);
    return bytes;
}

/* Windows lets nobody cut short a file that is mapped. */
bool mapped_file_is_whole(const char *bytes, size_t size)
{
    (void)bytes, (void)size;
    return true;
}

void mapped_file_close(char *bytes, size_t size)
{
    MEMORY_BASIC_INFORMATION region;
    if (VirtualQuery(bytes, &region, sizeof region) && region.Type == MEM_MAPPED)
        UnmapViewOfFile(bytes);
    else
        pages_destroy(bytes, size);
}
