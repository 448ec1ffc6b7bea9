/* A Windows process as the sampler's target. One thread makes all of the calls.
 *
 * The sampler and the profile know a process's first thread by the process's own id, as on Linux.
 * Processes and threads draw their ids from one pool, so no other thread has that one. */
#pragma once

#include "backend/windows/shared.h"
#include "sampler/target.h"

/* Both `process` and `block`, which may be NULL, must last until target_close. */
struct target target_open(HANDLE process, const struct shared_block *block);
void target_close(int32_t pid);

/* The CPU time of the threads that have been listed, as it was last read. */
uint64_t target_cpu_ns(int32_t pid);

/* For a process that is not being sampled: lists its threads, and reads their times. */
void target_update(int32_t pid);

/* That of the living threads of any process. */
uint64_t target_read_cpu_ns(HANDLE process);

/* Whether none of its threads could be opened, or stopped. */
bool target_is_protected(int32_t pid);

/* The stack of the first thread, once that has been listed. */
struct stack_bounds target_main_stack(int32_t pid);
