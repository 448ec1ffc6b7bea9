/* The files of a recording: OUT.partial while it runs, then OUT, with the one before it kept. */
#pragma once

#include "profile/writer.h"

struct output {
    char *path;
    char *partial_path;
    int lock;
};

/* `pattern` with this machine's name for %h, this process's id for %p and % for %%. The caller
 * frees it. */
char *output_expand(const char *pattern);

/* Makes an empty OUT.partial that no other run can claim, having checked that it can become OUT. */
MUST_CHECK struct error *output_claim(struct output *output, const char *path);

/* Renames OUT.partial to OUT, and what was there to its old name. */
MUST_CHECK struct error *output_publish(const struct output *output);

/* Destroys `writer`, which may be NULL, and the output. It publishes what was written, unless that
 * or what led to `error` has failed. */
MUST_CHECK struct error *output_finish(struct output *output, struct writer *writer,
                                       struct error *error);

/* Deletes OUT.partial. */
void output_discard(const struct output *output);

void output_deinit(struct output *output);

/* profile.old.mixprof for profile.mixprof. The caller frees it. */
char *output_old_path(const char *path);
