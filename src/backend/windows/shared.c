#include "backend/windows/shared.h"

#include <wchar.h>

#include "base/macros.h"

struct shared_name {
    wchar_t text[64];
};

/* The session's own namespace needs no privilege, and the default rights admit only this user. */
static struct shared_name shared_name(const wchar_t *what, DWORD pid)
{
    struct shared_name name;
    swprintf(name.text, COUNT_OF(name.text), L"Local\\mixprof-%ls-%lu", what, pid);
    return name;
}

struct shared_memory shared_memory_open(const wchar_t *what, DWORD pid, DWORD size)
{
    HANDLE mapping = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, size,
                                        shared_name(what, pid).text);
    return (struct shared_memory){
        mapping, mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, size) : NULL};
}

void shared_memory_close(struct shared_memory *memory)
{
    if (memory->bytes)
        UnmapViewOfFile(memory->bytes);
    if (memory->mapping)
        CloseHandle(memory->mapping);
    *memory = (struct shared_memory){0};
}

HANDLE shared_event_open(const wchar_t *what, DWORD pid)
{
    return CreateEventW(NULL, FALSE, FALSE, shared_name(what, pid).text);
}
