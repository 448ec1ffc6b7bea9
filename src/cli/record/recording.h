/* What the commands that record share. */
#pragma once

#include <stdio.h>

#include "backend/backend.h"
#include "cli/options.h"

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

/* Prints a sentence on standard error. */
void recording_remark(const char *sentence);
void recording_show_finishing(const char *activity);

/* Shows the summary of a profile that was saved whole. With NULL for `stream`, it shows only what
 * was lost, on standard error. */
MUST_CHECK struct error *recording_summarise(const struct saved_profile *saved, FILE *stream);

/* Appends R code on one line, with semicolons between its statements. */
void recording_append_code(struct text *title, const char *code);
