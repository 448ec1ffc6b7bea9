/* Between mixprof's UTF-8 and the UTF-16 of Windows' own functions. The caller frees each result,
 * which is never NULL. What is not valid becomes U+FFFD. */
#pragma once

#include <windows.h>

wchar_t *wide_from_utf8(const char *string);
char *wide_to_utf8(const wchar_t *string);

/* A path for the functions on files: with backslashes, and in the \\?\ form if it is too long to
 * work without. */
wchar_t *wide_path(const char *path);

/* A path as mixprof keeps it: with forward slashes, and without \\?\. */
char *path_from_wide(const wchar_t *path);

/* `path` made absolute without a look at the file system, as mixprof keeps it; or NULL. */
char *path_absolute(const char *path);

/* The value of an environment variable, or NULL if it is not set. */
char *variable_read(const wchar_t *name);
