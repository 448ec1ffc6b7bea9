#include "backend/windows/descendants.h"

#include "os/os.h"

enum { SHORTEST_INTERVAL_NS = 10000000, LONGEST_INTERVAL_NS = 200000000, REST_FACTOR = 20 };

/* While its handle is open, no other process gets its id. */
struct relative {
    DWORD pid;
    HANDLE handle;
    bool has_ended; /* before this search, which is the last that can find a child of it */
};

static bool is_relative(const struct descendants *descendants, DWORD pid)
{
    vector_each (relative, &descendants->family)
        if (relative->pid == pid)
            return true;
    return false;
}

static void add_relative(struct descendants *descendants, DWORD pid)
{
    HANDLE handle = OpenProcess(SYNCHRONIZE, FALSE, pid);
    if (handle)
        vector_push(&descendants->family, (struct relative){pid, handle});
}

void descendants_follow(struct descendants *descendants, HANDLE process)
{
    add_relative(descendants, GetProcessId(process));
}

/* When R records itself, this process is its child too. */
static size_t search(struct descendants *descendants, handle_vector *found)
{
    listed_processes all = process_list();
    size_t denied = 0;
    for (size_t known = 0; known != descendants->family.count;) {
        known = descendants->family.count;
        vector_each (listed, &all) {
            if (!is_relative(descendants, listed->parent) ||
                is_relative(descendants, listed->pid) || listed->pid == GetCurrentProcessId())
                continue;
            HANDLE process = process_open(listed->pid);
            denied += !process && GetLastError() == ERROR_ACCESS_DENIED;
            if (process && process_start_time(process) >= descendants->start_time) {
                add_relative(descendants, listed->pid);
                vector_push(found, process);
            } else if (process) {
                CloseHandle(process);
            }
            listed->parent = 0;
        }
    }
    vector_deinit(&all);
    return denied;
}

size_t descendants_find(struct descendants *descendants, handle_vector *found)
{
    uint64_t start = clock_now();
    if (descendants->family.count == 0 || start < descendants->next_search_time)
        return 0;
    vector_each (relative, &descendants->family)
        relative->has_ended = !process_is_alive(relative->handle);
    size_t denied = search(descendants, found);
    size_t kept = 0;
    vector_each (relative, &descendants->family) {
        if (relative->has_ended)
            CloseHandle(relative->handle);
        else
            descendants->family.items[kept++] = *relative;
    }
    descendants->family.count = kept;
    descendants->next_search_time =
        start +
        MIN(MAX(REST_FACTOR * (clock_now() - start), SHORTEST_INTERVAL_NS), LONGEST_INTERVAL_NS);
    return denied;
}

void descendants_deinit(struct descendants *descendants)
{
    vector_each (relative, &descendants->family)
        CloseHandle(relative->handle);
    vector_deinit(&descendants->family);
}
