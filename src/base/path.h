/* Paths as text. These functions do not look at the file system. */
#pragma once

#include "base/macros.h"

/* `path` without its last `levels` components. The caller frees it. */
char *path_parent(const char *path, int levels);

/* `path` made absolute against `folder`, without "." and ".." components. The caller frees it. */
char *path_join(const char *folder, const char *path);

/* `folder` may be NULL. */
static inline bool path_is_inside(const char *path, const char *folder)
{
    return folder && folder[0] && string_starts_with(path, folder) && path[strlen(folder)] == '/';
}
