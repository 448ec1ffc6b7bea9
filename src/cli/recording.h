/* What the commands that record share. */
#pragma once

#include <stdio.h>

#include "cli/options.h"
#include "record/recorder.h"

struct recording_texts {
    const char *rate;
    bool wants_memory;
    const char *memory;
};

#define RECORDING_RULES(recording, texts)                                                          \
    {"output", 'o', .text = &(recording).output}, {"rate", .text = &(texts).rate},                 \
        {"memory", .flag = &(texts).wants_memory, .text = &(texts).memory},                        \
        {"count", .list = &(recording).counted},                                                   \
    {                                                                                              \
        "all-processes", .flag = &(recording).samples_all_processes                                \
    }

MUST_CHECK struct error *recording_finish(struct recording *recording,
                                          const struct recording_texts *texts);

/* The summary of the profile that was just saved. */
MUST_CHECK struct error *recording_summarise(const char *path, FILE *stream);
