/* Where -o sends a command's result: a file, or standard output for "-". Never a profile.
 *
 * A regular file is replaced whole or not at all, behind any symbolic links. A pipe, a device and a
 * descriptor such as /dev/stdout are written as they are. */
#pragma once

#include <stdio.h>

#include "os/replacement.h"
#include "base/text.h"

struct destination {
    FILE *stream;

    const char *path;
    int fd;
    bool is_replaced;
    struct replacement replacement;
    int cause; /* the errno of the first write that failed */
};

/* On success, write to `stream` and close the destination, which must not move until then. */
MUST_CHECK struct error *destination_open(struct destination *destination, const char *path);

/* Fails if anything could not be written. */
MUST_CHECK struct error *destination_close(struct destination *destination);

MUST_CHECK struct error *destination_write(const char *path, const struct text *bytes);
