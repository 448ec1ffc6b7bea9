/* What libFuzzer's targets share. */
#pragma once

#include <stdint.h>

#include "foreign/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Every file is newer than the input, so none that it names is opened. */
static inline int convert(struct error *(*converter)(struct import *), struct cursor bytes)
{
    struct import import = {"input", bytes};
    if (writer_create(NULL, &import.writer))
        __builtin_trap();
    error_destroy(converter(&import));
    import_end_run(&import);
    writer_destroy(import.writer);
    return 0;
}
