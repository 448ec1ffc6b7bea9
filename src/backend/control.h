/* Recording a process from inside: what a program that has loaded the agent late can ask of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct settings;

enum { CONTROL_OPTION_LIMIT = 128 };

struct control_request {
    const char *options[CONTROL_OPTION_LIMIT]; /* those of `mixprof serve`; the rest are NULL */
    /* The outermost R frames, as sys.nframe() counts them, are left out of every stack for as long
     * as they last. So are this many more, which have not been called yet. */
    uint32_t trimmed_frames;
    uint32_t trimmed_later;

    bool is_for_slices; /* any thread may ask, and is_started does not tell of it */
};

/* It is called in a signal handler, on the thread that is about to be sampled. */
struct sample_filter {
    int (*accepts)(void *argument);
    void *argument;
};

/* For one thread at a time. A failure is a sentence that lasts until the next call. Only the
 * stand-in for gperftools uses `sampled_ns` and `set_filter`, which are NULL where there is none.
 */
struct control {
    /* Starts a recorder, and returns once it is recording. */
    const char *(*start)(const struct control_request *request);
    /* Returns once the profile is written. */
    const char *(*stop)(void);
    /* Whether this process has started and not stopped; its forks have not. */
    bool (*is_started)(void);

    /* Whether any recorder has this process, and then its address, unless `settings` is NULL. */
    bool (*find_recorder)(struct settings *settings);

    /* The CPU time that the recording has sampled. Signal-safe. */
    uint64_t (*sampled_ns)(void);

    /* NULL takes it away, and returns once it is no longer being called. */
    void (*set_filter)(const struct sample_filter *filter);

    /* Where the last stop left the profile; empty if it left none, or the recorder had gone. */
    const char *(*saved_path)(void);
};

#define CONTROL_SYMBOL "mixprof_agent_control"
