/* A stretch of the process's recording that is saved by itself. If nothing is recording, a recorder
 * is started for the purpose. */
#pragma once

#include <stdatomic.h>
#include <time.h>

#include "backend/linux/agent/control.h"
#include "backend/linux/wire/channel.h"

struct window {
    _Atomic pid_t owner; /* 0 while it is closed; a fork's child does not inherit it */
    time_t start_time;
    uint64_t start_ns;      /* the recording's sampled time then */
    struct message message; /* its path is the window's */
};

/* Makes sure that the process is being recorded, or says on standard error why not. */
bool windows_prepare(void);

/* Ends a recording that was started for windows alone. */
void windows_release(void);

void windows_set_filter(const struct sample_filter *filter);

/* The rest are signal-safe, and need windows_prepare first. Opening empties the file, which is at
 * the absolute path in `message`. */
bool window_open(struct window *window);
bool window_is_open(const struct window *window);
void window_flush(struct window *window);
void window_close(struct window *window);
uint64_t window_samples(const struct window *window);
