/* What libFuzzer's targets share. */
#pragma once

#include <stdint.h>

#include "import/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Every file is newer than the input, so none that it names is opened. What is converted without an
 * error must keep the rules of a profile. */
static inline int convert(struct error *(*converter)(struct import *), struct cursor bytes)
{
    struct import import = {"input", bytes};
    if (writer_create(NULL, &import.writer))
        __builtin_trap();
    struct error *error = converter(&import);
    import_end_run(&import);
    struct profile *profile = NULL;
    if (error || import.run_row == 0)
        writer_destroy(import.writer);
    else if (writer_read_back(import.writer, "input", &profile))
        __builtin_trap();
    if (profile)
        profile_close(profile);
    error_destroy(error);
    return 0;
}
