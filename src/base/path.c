#include "base/path.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/text.h"

char *path_parent(const char *path, int levels)
{
    char *parent = heap_string(path);
    while (levels-- > 0) {
        char *slash = strrchr(parent, '/');
        *(slash ? slash : parent) = '\0';
    }
    return parent;
}

char *path_join(const char *folder, const char *path)
{
    char *whole =
        path[0] == '/' || !folder[0] ? heap_string(path) : heap_format("%s/%s", folder, path);
    bool absolute = whole[0] == '/';
    struct text joined = {0};
    char *rest = whole;
    for (char *part; (part = strsep(&rest, "/"));) {
        const char *last = strrchr(text_string(&joined), '/');
        if (string_equals(part, "..") && last && !string_equals(last, "/.."))
            text_truncate(&joined, (size_t)(last - joined.items));
        else if (part[0] && !string_equals(part, "."))
            text_format(&joined, "%s%s", absolute || joined.count ? "/" : "", part);
    }
    free(whole);
    return text_release(&joined);
}
