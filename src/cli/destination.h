/* Where -o sends a command's result: a file, or standard output for "-". Never a profile. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

struct destination {
    FILE *stream;
    const char *path;
    struct output_stream *file; /* NULL for standard output */
};

/* On success, write to `stream` and close the destination. */
MUST_CHECK struct error *destination_open(struct destination *destination, const char *path);

/* Fails if anything could not be written. */
MUST_CHECK struct error *destination_close(struct destination *destination);

MUST_CHECK struct error *destination_write(const char *path, const struct text *bytes);
