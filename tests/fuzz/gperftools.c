#include "import/gperftools.h"
#include "target.h"

/* The first byte says how much of a sound file comes before the rest. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const uint64_t start[] = {0, 3, 0, 10000, 0, 1, 2, 0x1100, 0x1200, 0, 1, 0};
    struct text file = {0};
    text_append_bytes(&file, start, size > 0 ? MIN(bytes[0] / 8U, COUNT_OF(start)) * 8 : 0);
    text_append_bytes(&file, bytes + (size > 0), size - (size > 0));
    convert(gperftools_import, cursor_over(text_string(&file), file.count));
    text_deinit(&file);
    return 0;
}
