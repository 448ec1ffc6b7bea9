/* The SQLite side of writing a profile: each save is one transaction, which happens whole or not at
 * all, and can be repeated after a failure. */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "profile/schema.h"

/* What the file lacks. Rows are the tables' structs, one after another. A zeroed set is empty. */
struct changes {
    struct table_changes {
        uint32_t kept; /* the file's rows after this many are deleted, and `added` follow them */
        struct text added;
        struct table replaced_ids;
        struct text replacements; /* in the order of those */
    } tables[TABLE_COUNT];
    VECTOR(struct new_attachment {
        enum attachment kind;
        uint32_t id;
        struct packed packed;
    })
    attachments;
};

struct database {
    sqlite3 *connection;
    int status; /* SQLite's, of the last operation */
    int cause;  /* the errno behind that, or 0 */
};

/* Each of these says whether it succeeded. */

/* With NULL for `path`, the file is temporary. It must be closed even if this fails. */
bool database_open(struct database *database, const char *path);

bool database_save(struct database *database, const struct changes *changes);

/* Copies what has been saved into the empty file at `path`. */
bool database_copy(struct database *database, const char *path);

/* Why the last operation failed. */
const char *database_failure(const struct database *database);

void database_close(struct database *database);
