#include "profile/connection.h"

#include <stdlib.h>

#include "base/heap.h"
#include "os/os.h"

int connection_open(const char *path, int flags, sqlite3 **connection)
{
    /* Some builds of SQLite would take a name that starts with "file:" for a URI. */
    char *plain = path ? heap_format("%s%s", path[0] == '/' ? "" : "./", path) : heap_string("");
    int status = sqlite3_open_v2(plain, connection, flags | SQLITE_OPEN_NOMUTEX,
                                 path && file_lacks_locks(path) ? "unix-none" : NULL);
    free(plain);
    return status;
}

/* See "Defense Against The Dark Arts". A view or a virtual table could run for ever: structure.c
 * refuses those, since an SQLite before 3.30 cannot switch them off. */
int connection_distrust(sqlite3 *connection)
{
    return FIRST_OF(sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL),
                    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL),
                    sqlite3_exec(connection,
                                 "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON", NULL,
                                 NULL, NULL));
}
