#include "base/path.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/system.h"
#include "base/text.h"

/* The size of the "C:" or "//server/share" that the path starts with, or 0. */
static size_t volume_size(const char *path)
{
    if (path_has_drive(path))
        return strlen("C:");
    if (!has_windows_paths || !string_starts_with(path, "//"))
        return 0;
    const char *share = strchr(path + strlen("//"), '/');
    return share ? (size_t)(share + 1 - path) + strcspn(share + 1, "/") : strlen(path);
}

char *path_parent(const char *path, int levels)
{
    char *parent = heap_string(path);
    while (levels-- > 0) {
        char *slash = strrchr(parent, '/');
        *(slash && slash >= parent + volume_size(path) ? slash : parent) = '\0';
    }
    return parent;
}

char *path_join(const char *folder, const char *path)
{
    char *whole = path_is_absolute(path) || !folder[0] ? heap_string(path)
                                                       : heap_format("%s/%s", folder, path);
    bool absolute = path_is_absolute(whole);
    size_t volume = volume_size(whole);
    struct text joined = {0};
    text_append_bytes(&joined, whole, volume);
    char *rest = whole + volume;
    for (char *part; (part = string_split(&rest, "/"));) {
        const char *last = strrchr(text_string(&joined) + volume, '/');
        if (string_equals(part, "..") && last && !string_equals(last, "/.."))
            text_truncate(&joined, (size_t)(last - joined.items));
        else if (part[0] && !string_equals(part, "."))
            text_format(&joined, "%s%s", absolute || joined.count ? "/" : "", part);
    }
    free(whole);
    return text_release(&joined);
}
