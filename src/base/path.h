/* Paths as text. These functions do not look at the file system.
 *
 * The separator is "/" on every system, in memory and in a profile: C:/Users/ann/a.R. */
#pragma once

#include "base/macros.h"

static inline bool path_has_drive(const char *path)
{
    char letter = (char)(path[0] | ' ');
    return letter >= 'a' && letter <= 'z' && path[1] == ':' && path[2] == '/';
}

/* On any system, since a profile may be from another. */
static inline bool path_is_absolute(const char *path)
{
    return path[0] == '/' || path_has_drive(path);
}

/* `path` without its last `levels` components. The caller frees it. */
char *path_parent(const char *path, int levels);

/* `path` made absolute against `folder`, without "." and ".." components. The caller frees it. */
char *path_join(const char *folder, const char *path);

/* `folder` may be NULL. */
static inline bool path_is_inside(const char *path, const char *folder)
{
    return folder && folder[0] && string_starts_with(path, folder) && path[strlen(folder)] == '/';
}
