/* A DLL that is cut short or changed is refused, or read without a fault. */
#include "check.h"

#include "debuginfo/debuginfo.h"
#include "debuginfo/r_probe.h"
#include "os/os.h"
#include "unwind/pdata/frame_rule.h"

enum { HEADERS_SIZE = 1024, CHANGED_FILES = 3000, CHANGES = 24, CUT_STEP = 97, ADDRESS_STEP = 61 };

static bool read_all(const char *bytes, size_t size)
{
    struct object *object = object_copy(bytes, size);
    if (!object)
        return false;
    struct r_internals internals;
    error_destroy(r_probe_internals(object, NULL, &internals));
    struct pdata_entry entry;
    struct frame_rule rule;
    for (size_t i = 0; pdata_at(&object->memory, &object->module, i, &entry); i++)
        frame_rule_at(&object->memory, &object->module, &entry, entry.end - 2, true, &rule);
    struct binary *binary = binary_create(object, NULL, "damaged.dll");
    struct code_location location = {0};
    for (uint64_t address = 0x1000; address < 0x2000; address += ADDRESS_STEP)
        binary_locate(binary, address, &location);
    binary_save_sources(binary);
    vector_deinit(&location.levels);
    binary_destroy(binary);
    return true;
}

static size_t random_below(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % limit;
}

static void damage(const char *dll)
{
    struct text file = {0};
    CHECK(file_read(dll, SIZE_MAX, &file) && read_all(file.items, file.count), "%s", dll);
    CHECK(file.count > HEADERS_SIZE, "%s is too short", dll);
    CHECK(!read_all(file.items, 200), "half a header is no DLL");
    for (size_t size = 0; size < file.count; size += CUT_STEP)
        read_all(file.items, size);
    char *changed = heap_array(file.count, 1);
    int read = 0;
    for (int i = 0; i < CHANGED_FILES; i++) {
        memcpy(changed, file.items, file.count);
        /* Most of what matters lies at the start of a section, or in the headers. */
        for (int j = 0; j < CHANGES; j++) {
            size_t at = j == 0 ? random_below(HEADERS_SIZE)
                               : random_below(file.count) & (j % 2 ? ~(size_t)0x1c0 : SIZE_MAX);
            changed[at] = (char)(j % 3 ? random_below(256) : 255);
        }
        read += read_all(changed, file.count);
    }
    CHECK(read > CHANGED_FILES / 2 && read < CHANGED_FILES, "%d were read", read);
    free(changed);
    text_deinit(&file);
}

int main(void)
{
    debuginfo_interrupt(); /* or each file would start an addr2line */
    damage("package-O2.dll");
    damage("stripped-O2.dll");
    return 0;
}
