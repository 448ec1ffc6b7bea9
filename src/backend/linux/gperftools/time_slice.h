/* A stretch of the process's recording that is saved by itself. If nothing is recording, a recorder
 * is started for the purpose. */
#pragma once

#include <stdatomic.h>
#include <time.h>

#include "backend/control.h"
#include "backend/linux/wire/channel.h"

struct slice {
    _Atomic pid_t owner; /* 0 while it is closed; a fork's child does not inherit it */
    time_t start_time;
    uint64_t start_ns;      /* the recording's sampled time then */
    struct message message; /* its path is the slice's */
};

/* Makes sure that the process is being recorded, or says on standard error why not. */
bool slices_prepare(void);

/* Ends a recording that was started for slices alone. */
void slices_release(void);

void slices_set_filter(const struct sample_filter *filter);

/* The rest are signal-safe, and need slices_prepare first. Opening empties the file, which is at
 * the absolute path in `message`. */
bool slice_open(struct slice *slice);
bool slice_is_open(const struct slice *slice);
void slice_flush(struct slice *slice);
void slice_close(struct slice *slice);
uint64_t slice_samples(const struct slice *slice);
