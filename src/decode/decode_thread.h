/* From a journal to a finished profile: the output's files, and the thread that decodes.
 *
 * Whoever fills the journal must answer the program at once, while resolving names and writing the
 * file can take seconds for a large library or a slow disk. */
#pragma once

#include "backend/linux/process/rights.h"
#include "decode/decoder.h"
#include "profile/output.h"
#include "profile/profile.h"

struct transcript {
    struct journal journal;
    struct decoder decoder;
    struct rights rights; /* with which the files that the process names are read */

    /* These may be set after transcript_begin, and are called on the decoding thread. */
    void (*on_start)(void *owner);
    void *owner;
    void (*on_progress)(const struct profile *so_far);
    void (*on_window)(struct writer *writer,
                      const struct entry_window *window); /* in the run's time */

    struct output output; /* its writer is NULL if there is no file */
    struct writer *writer;
    uint64_t saved_samples;
    pthread_t thread;
    bool has_thread;
};

/* Claims the output. With NULL for its path there is no file: see transcript_read. `on_remark` is
 * told if an unfinished profile was set aside. */
MUST_CHECK struct error *transcript_open(struct transcript *transcript, const char *path,
                                         void (*on_remark)(const char *sentence));

/* Starts the clock. It fills in where, when and by what `run` is recorded. `script` may be NULL. */
void transcript_begin(struct transcript *transcript, struct run run, const struct script *script);

void transcript_start_decoding(struct transcript *transcript);

/* Closes the journal, and returns once it is decoded. `on_waiting` may be NULL. */
void transcript_await(struct transcript *transcript, void (*on_waiting)(void));

struct saved_profile {
    struct output_result output;
    bool has_losses; /* it has lost samples, or notes on what was not recorded */
};

/* Each of these three frees the transcript. This one saves `decoder.run` as finished at `end_time`,
 * and puts the profile at its path. An error says where it is instead, and what was lost. */
MUST_CHECK struct error *transcript_publish(struct transcript *transcript, uint64_t end_time,
                                            struct saved_profile *saved);

/* Likewise for one without a file, whose profile is opened under `name`. */
MUST_CHECK struct error *transcript_read(struct transcript *transcript, uint64_t end_time,
                                         const char *name, struct profile **profile);

void transcript_discard(struct transcript *transcript);
