/* The numbers by which a process ends. They are those of the system that made the profile, which
 * need not be the one that reads it. */
#pragma once

#include "base/arena.h"
#include "profile/model.h"

enum { LINUX_SIGKILL = 9 };

/* "Segmentation fault", for a signal's number; or on Windows for an exception's code. */
const char *exit_describe_signal(struct arena *arena, const struct run *run, uint32_t number);

/* "3"; or on Windows "0xC0000005 (access violation)". */
const char *exit_describe_status(struct arena *arena, const struct run *run);
