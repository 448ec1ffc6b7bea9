/* Where -o sends a command's result: a file, or standard output for "-". Never a profile. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

MUST_CHECK struct error *destination_open(const char *path, FILE **out);

/* Fails if anything could not be written. */
MUST_CHECK struct error *destination_close(const char *path, FILE *out);

MUST_CHECK struct error *destination_write(const char *path, const struct text *bytes);
