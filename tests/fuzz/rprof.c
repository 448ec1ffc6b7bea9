#include "import/rprof.h"
#include "target.h"

/* The first byte says whether the rest follows a header, as it nearly always does. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct text file = {0};
    text_append(&file, size > 0 && bytes[0] % 4 ? "sample.interval=20000\n#File 1: a.R\n" : "");
    text_append_bytes(&file, bytes + (size > 0), size - (size > 0));
    convert(rprof_import, cursor_over(text_string(&file), file.count));
    text_deinit(&file);
    return 0;
}
