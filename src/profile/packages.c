#include "base/description.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/heap.h"

enum { DESCRIPTION_LIMIT = 1 << 20 };

char *description_version(const char *folder)
{
    static const char field[] = "Version:";
    char *path = heap_format("%s/DESCRIPTION", folder);
    struct text text = {0};
    char *version = NULL;
    char *rest = file_read(path, DESCRIPTION_LIMIT, &text) ? text.items : NULL;
    for (const char *line; !version && (line = strsep(&rest, "\n"));) {
        if (!string_starts_with(line, field))
            continue;
        line += strlen(field) + strspn(line + strlen(field), " \t");
        version = heap_format("%.*s", (int)strspn(line, "0123456789.-"), line);
    }
    text_deinit(&text);
    free(path);
    return version;
}
