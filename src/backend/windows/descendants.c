#include "backend/windows/descendants.h"

#include "os/os.h"

enum { SHORTEST_INTERVAL_NS = 10000000, LONGEST_INTERVAL_NS = 200000000, REST_FACTOR = 10 };

/* While its handle is open, no other process gets its id. */
struct relative {
    DWORD pid;
    HANDLE handle;
    uint64_t start_time;
    bool has_ended; /* before this search, which is the last that can find a child of it */
};

static const struct relative *find_relative(const struct descendants *descendants, DWORD pid)
{
    vector_each (relative, &descendants->family)
        if (relative->pid == pid)
            return relative;
    return NULL;
}

/* Fails if it started before `earliest`. */
static bool add_relative(struct descendants *descendants, DWORD pid, uint64_t earliest)
{
    HANDLE handle = OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    uint64_t start_time = handle ? process_start_time(handle) : 0;
    bool is_added = handle && start_time >= earliest;
    if (is_added)
        vector_push(&descendants->family, (struct relative){pid, handle, start_time});
    else if (handle)
        CloseHandle(handle);
    return is_added;
}

void descendants_follow(struct descendants *descendants, HANDLE process)
{
    add_relative(descendants, GetProcessId(process), 0);
}

/* When R records itself, this process is its child too. */
static size_t search(struct descendants *descendants, handle_vector *found)
{
    listed_processes all = process_list();
    size_t denied = 0;
    for (size_t known = 0; known != descendants->family.count;) {
        known = descendants->family.count;
        vector_each (listed, &all) {
            const struct relative *parent = find_relative(descendants, listed->parent);
            if (!parent || find_relative(descendants, listed->pid) ||
                listed->pid == GetCurrentProcessId() ||
                !add_relative(descendants, listed->pid,
                              MAX(parent->start_time, descendants->start_time)))
                continue;
            HANDLE process = process_open(listed->pid);
            denied += !process;
            if (process)
                vector_push(found, process);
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
