/* Finding the processes that a recorded one starts, and that those start in turn.
 *
 * A job object would tell of each at once. But R 4.2 takes its children out of any job that lets
 * it, and in a job that does not, some programs fail to start theirs. So the machine's list of
 * processes is read now and then, and one that lives for less than that interval may be missed. */
#pragma once

#include "backend/windows/process.h"

typedef VECTOR(HANDLE) handle_vector;

struct descendants {
    uint64_t start_time; /* as process_start_time counts it; older processes are left out */
    uint64_t next_search_time;
    VECTOR(struct relative) family;
};

/* Adds a first process, whose handle stays the caller's. A zeroed one that gets none finds none. */
void descendants_follow(struct descendants *descendants, HANDLE process);

/* Adds those that are new, opened by process_open, unless it is too soon for another search.
 * Returns how many Windows has denied access to. */
size_t descendants_find(struct descendants *descendants, handle_vector *found);

void descendants_deinit(struct descendants *descendants);
