/* Where nm finds the symbols of a DLL. unit.mk puts its output beside each. */
#pragma once

#include "check.h"
#include "object/pe/pe.h"
#include "os/os.h"

static inline uint64_t listed_address(const char *dll, const char *name)
{
    char *path = heap_format("%s.nm", dll);
    char *ending = heap_format(" %s\n", name);
    struct text text = {0};
    CHECK(file_read(path, SIZE_MAX, &text), "%s", path);
    const char *found = strstr(text.items, ending);
    CHECK(found, "%s in %s", name, path);
    struct object *object = open_object(dll);
    uint64_t address = strtoull(found - strlen("0123456789abcdef T"), NULL, 16) -
                       pe_file_of(object)->header.image_base;
    object_close(object);
    text_deinit(&text);
    free(ending);
    free(path);
    return address;
}
