/* Recording a process from inside: what a program that has loaded the agent late can ask of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { CONTROL_OPTION_LIMIT = 128 };

struct control_request {
    const char *options[CONTROL_OPTION_LIMIT]; /* those of `mixprof serve`; the rest are NULL */
    /* The outermost R frames, as sys.nframe() counts them, are left out of every stack for as long
     * as they last. So are this many more, which have not been called yet. */
    uint32_t trimmed_frames;
    uint32_t trimmed_later;
};

/* Each is for the main thread, and returns NULL or a sentence that lasts until the next call. */
struct control {
    /* Starts a recorder, and returns once it is recording. */
    const char *(*start)(const struct control_request *request);
    /* Returns once the profile is written and the recorder is gone. */
    const char *(*stop)(void);
    /* Whether this process has started and not stopped; its forks have not. */
    bool (*is_started)(void);
};

#define CONTROL_SYMBOL "mixprof_agent_control"
