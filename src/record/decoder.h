/* Turns the journal into the profile's processes, threads and samples. */
#pragma once

#include "record/dictionary.h"

enum { WALK_BUCKET_NS = 20, OUTSIDE_BUCKET_NS = 500, WALK_BUCKET_COUNT = 4096 };

struct decoder {
    struct writer *writer;
    struct run run; /* written by decoder_commit */
    uint64_t start_time;
    const struct script *script; /* may be NULL */

    struct catalog catalog;
    VECTOR(struct stream *) streams;
    struct table pids;
    VECTOR(uint64_t) counted_ns; /* for each pid, the main thread's time that samples account for */
    struct arena arena;
    uint64_t sample_count;
    uint64_t committed_count; /* of the samples, how many are safe in the file */
    bool has_much_new_memory; /* that the file does not tell of yet */
    int perf_error;
    uint64_t walks[WALK_BUCKET_COUNT];
};

/* Times in the journal count from `start_time`. */
void decoder_init(struct decoder *decoder, struct writer *writer, const struct run *run,
                  uint64_t start_time, const struct script *script);

static inline uint64_t decoder_time(const struct decoder *decoder, uint64_t time)
{
    return MAX(time, decoder->start_time) - decoder->start_time;
}

void decoder_take(struct decoder *decoder, struct entry *entry);
void decoder_commit(struct decoder *decoder);
void decoder_deinit(struct decoder *decoder);
