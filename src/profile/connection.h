/* Opening a file with SQLite, whether or not its file system has locks. */
#pragma once

#include <sqlite3.h>

/* As sqlite3_open_v2, for use by one thread at a time. With NULL for `path`, the file is temporary.
 */
int connection_open(const char *path, int flags, sqlite3 **connection);

/* Opens a file from anyone, which may be in the middle of a commit. `*connection` stays NULL, with
 * errno, if a copy was needed and could not be made. */
int connection_open_to_read(const char *path, sqlite3 **connection);

/* Where SQLite looks for the file's journal. The caller frees it. */
char *connection_journal_path(const char *path);
