/* The stretches of a recording that programs have asked to have saved by themselves, as they do
 * with gperftools' ProfilerStart. A window ends with its process at the latest, but outlasts an
 * exec. */
#pragma once

#include "backend/linux/wire/channel.h"
#include "base/vector.h"
#include "events/event_queue.h"

/* Set `journal` in a zeroed one. */
struct windows {
    struct journal *journal;
    VECTOR(struct entry_window) open;
};

/* Deals with a MESSAGE_WINDOW_*. It keeps copies of the descriptors, so the answer comes once the
 * files are written. */
void windows_answer(struct windows *windows, pid_t pid, const struct message *message, int fd,
                    int connection);

/* Closes the windows of the processes that have ended, or all. */
void windows_close_ended(struct windows *windows, bool closes_all);
