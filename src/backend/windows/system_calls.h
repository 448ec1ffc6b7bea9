/* Telling a waiting thread from a running one.
 *
 * Windows has no documented call for the state of one thread. But a thread that is in the kernel
 * has its pc in the stub of its system call, in ntdll.dll or win32u.dll; and those libraries are at
 * one address in every 64-bit process until the next boot. */
#pragma once

#include "sampler/target.h"

/* Finds the stubs. It loads a library, so it must come before any thread is suspended. */
void system_calls_init(void);

enum stop_place system_call_at(uintptr_t pc);
