/* Records the profile of a command that it runs, or of the process that started this one. */
#pragma once

#include "base/block_type.h"
#include "base/error.h"
#include "base/vector.h"
#include "decode/decode_thread.h"

struct recording {
    const char
        *output;       /* NULL if only slices are wanted: see backend/linux/collect/time_slices.h */
    const char *title; /* the command as the user thinks of it */
    char *const *arguments; /* NULL to record `owner` */
    pid_t owner;            /* it is recorded until it asks to stop, it ends, or SIGTERM comes */
    void (*on_ready)(void); /* for the owner: the environment has what its agent needs */
    /* For an owner that has ended without stopping the recording. `error` may be NULL. */
    void (*on_orphaned)(const struct saved_profile *saved, const struct error *error);
    void (*on_remark)(const char *sentence);
    const struct script *script; /* what the command's R reads; may be NULL */
    uint32_t rate_hz;            /* 0 for the default */
    enum memory_mode memory;
    string_vector counted; /* patterns: see backend/linux/collect/patterns.h */
    bool keeps_source;
    bool samples_all_processes;
    void (*on_finishing)(
        void); /* called often between the program's end and the profile's; or NULL */
    void (*on_slice)(struct writer *writer, const struct entry_slice *slice);
};

struct recording_result {
    bool has_run;
    pid_t child; /* it has ended; pass it to child_exit_alike */
    struct saved_profile saved;
};

/* An error with `has_run` set means that the command ran, but its profile is not at the output. */
MUST_CHECK struct error *recorder_run(const struct recording *recording,
                                      struct recording_result *result);
