/* Whole files and paths. */
#pragma once

#include "base/text.h"

/* Replaces `contents` with a regular file of at most `limit` bytes. Fails, with errno, on
 * anything else, and never blocks on a pipe or a device. */
bool file_read(const char *path, size_t limit, struct text *contents);

/* The number that a small file, such as one in /proc/sys, starts with. */
bool file_read_number(const char *path, long *number);

/* The path that exec would find for `program`, or NULL. The caller frees it. */
char *path_find_program(const char *program);

/* The path that an open file has now, or NULL if it has none. The caller frees it. */
char *path_of_descriptor(int fd);

bool path_is_folder(const char *path);

/* `path` without its last `levels` components. The caller frees it. */
char *path_parent(const char *path, int levels);

/* `path` made absolute against `folder`, without "." and ".." components. The caller frees it. */
char *path_join(const char *folder, const char *path);
