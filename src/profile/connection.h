/* Opening a file with SQLite, whether or not its file system has locks. */
#pragma once

#include <sqlite3.h>

/* As sqlite3_open_v2, for use by one thread at a time. With NULL for `path`, the file is temporary.
 */
int connection_open(const char *path, int flags, sqlite3 **connection);

/* Follows SQLite's advice for a file from anyone. Returns SQLite's status. */
int connection_distrust(sqlite3 *connection);
