#include "profile/database.h"

#include <errno.h>

#include "os/os.h"
#include "profile/connection.h"

enum {
    BUSY_WAIT_MS = 250,
    /* A statement for this many rows takes half the time of one for each. */
    BATCH_ROWS = 64,
};

/* Keeps the first failure of an operation. SQLite calls a quota or a file size limit only an "I/O
 * error", so the system's own cause is kept too. */
static bool check(struct database *database, int status)
{
    if (database->status != SQLITE_OK || status == SQLITE_OK || status == SQLITE_DONE)
        return database->status == SQLITE_OK;
    database->status = status;
    database->cause = status == SQLITE_FULL ? ENOSPC : 0;
    if (status == SQLITE_IOERR || status == SQLITE_CANTOPEN)
        database->cause = os_errno_of(sqlite3_system_errno(database->connection));
    int code = 0;
    if (status == SQLITE_IOERR && database->cause == 0 &&
        sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_LAST_ERRNO, &code) ==
            SQLITE_OK)
        database->cause = os_errno_of(code);
    return false;
}

static bool execute(struct database *database, const char *sql)
{
    return database->status == SQLITE_OK &&
           check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

/* NULL after a failure. Empties `sql`. */
static sqlite3_stmt *prepare(struct database *database, struct text *sql)
{
    sqlite3_stmt *statement = NULL;
    if (database->status == SQLITE_OK)
        check(database, sqlite3_prepare_v2(database->connection, sql->items, -1, &statement, NULL));
    text_deinit(sql);
    return statement;
}

static void run_statement(struct database *database, sqlite3_stmt *statement)
{
    if (database->status == SQLITE_OK)
        check(database, sqlite3_step(statement));
    sqlite3_reset(statement);
}

/* Reading the profile through this connection leaves a transaction open, and so can a failure. */
static void end_transaction(struct database *database)
{
    if (database->connection && !sqlite3_get_autocommit(database->connection))
        check(database, sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL));
}

static void begin_operation(struct database *database)
{
    database->status = database->connection ? SQLITE_OK : SQLITE_NOMEM;
    database->cause = 0;
    end_transaction(database);
}

bool database_open(struct database *database, const char *path)
{
    *database = (struct database){0};
    if (check(database, connection_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                                        &database->connection)))
        sqlite3_busy_timeout(database->connection, BUSY_WAIT_MS);
    return database->status == SQLITE_OK;
}

static bool is_blank(struct database *database)
{
    struct text sql = {0};
    text_append(&sql, "PRAGMA user_version");
    sqlite3_stmt *query = prepare(database, &sql);
    int status = query ? sqlite3_step(query) : SQLITE_OK;
    bool has_no_version = status == SQLITE_ROW && sqlite3_column_int(query, 0) == 0;
    check(database, status == SQLITE_ROW ? SQLITE_OK : status);
    sqlite3_finalize(query);
    return has_no_version;
}

static void create_tables(struct database *database)
{
    struct text sql = {0};
    text_format(&sql, "PRAGMA application_id = %d; PRAGMA user_version = %d;",
                PROFILE_APPLICATION_ID, PROFILE_FORMAT_VERSION);
    for (enum profile_table table = 0; table < TABLE_COUNT; table++)
        schema_create(&sql, table);
    for (enum attachment kind = 0; kind < ATTACHMENT_COUNT; kind++)
        text_format(
            &sql,
            "CREATE TABLE %s (id INTEGER PRIMARY KEY REFERENCES %s, size INTEGER, zlib BLOB);",
            attachment_schema[kind].name, profile_schema[attachment_schema[kind].owner].name);
    execute(database, text_string(&sql));
    text_deinit(&sql);
}

static int bind(sqlite3_stmt *statement, int index, const struct column *column, const void *row)
{
    if (column->type == COLUMN_TEXT)
        return sqlite3_bind_text(statement, index, *column_text(column, row), -1, SQLITE_STATIC);
    uint64_t value = column_get(column, row);
    if (column->type == COLUMN_WORD)
        return sqlite3_bind_text(statement, index, column->words[value], -1, SQLITE_STATIC);
    if (column->type == COLUMN_REFERENCE && value == 0)
        return sqlite3_bind_null(statement, index);
    return sqlite3_bind_int64(statement, index, (sqlite3_int64)value);
}

/* A run of rows. Their ids count up from `first_id`, unless they are the keys of `ids`. */
struct row_run {
    enum profile_table table;
    const char *rows;
    size_t count;
    uint32_t first_id;
    const struct table *ids;
};

/* `run.count` is a multiple of `batch`. */
static void insert(struct database *database, struct row_run run, size_t batch)
{
    const struct table_schema *schema = &profile_schema[run.table];
    if (run.count == 0)
        return;
    struct text sql = {0};
    schema_insert(&sql, run.table, batch);
    sqlite3_stmt *statement = prepare(database, &sql);
    for (uint32_t i = 0; i < run.count && database->status == SQLITE_OK; i++) {
        int index = (int)(i % batch * (schema->column_count + 1)) + 1;
        uint32_t id = run.ids ? *(const uint32_t *)table_key(run.ids, i + 1) : run.first_id + i;
        int status = sqlite3_bind_int64(statement, index, id);
        for (size_t j = 0; j < schema->column_count && status == SQLITE_OK; j++)
            status = bind(statement, ++index, &schema->columns[j], run.rows + i * schema->row_size);
        if (check(database, status) && (i + 1) % batch == 0)
            run_statement(database, statement);
    }
    sqlite3_finalize(statement);
}

static void save_table(struct database *database, enum profile_table table,
                       const struct table_changes *changes)
{
    size_t row_size = profile_schema[table].row_size;
    size_t count = changes->added.count / row_size;
    size_t batched = count - count % BATCH_ROWS;
    const char *rows = text_string(&changes->added);
    char *sql =
        heap_format("DELETE FROM %s WHERE id > %u", profile_schema[table].name, changes->kept);
    execute(database, sql);
    free(sql);
    insert(database,
           (struct row_run){table, changes->replacements.items, table_count(&changes->replaced_ids),
                            .ids = &changes->replaced_ids},
           1);
    insert(database, (struct row_run){table, rows, batched, changes->kept + 1}, BATCH_ROWS);
    insert(database,
           (struct row_run){table, rows + batched * row_size, count - batched,
                            changes->kept + 1 + (uint32_t)batched},
           1);
}

static void save_attachments(struct database *database, enum attachment kind,
                             const struct changes *changes)
{
    struct text sql = {0};
    text_format(&sql, "INSERT OR REPLACE INTO %s VALUES (?, ?, ?)", attachment_schema[kind].name);
    sqlite3_stmt *statement = prepare(database, &sql);
    vector_each (attachment, &changes->attachments) {
        struct packed packed = attachment->packed;
        if (attachment->kind != kind || database->status != SQLITE_OK)
            continue;
        check(database, FIRST_OF(sqlite3_bind_int64(statement, 1, attachment->id),
                                 sqlite3_bind_int64(statement, 2, (sqlite3_int64)packed.whole_size),
                                 sqlite3_bind_blob64(statement, 3, packed.bytes, packed.size,
                                                     SQLITE_STATIC)));
        run_statement(database, statement);
    }
    sqlite3_finalize(statement);
}

/* There is no write-ahead log, which does not work on NFS. Commits are synced, because NFS reports
 * a full disk or a quota only then. Taking the lock first makes a reader cost one wait. */
bool database_save(struct database *database, const struct changes *changes)
{
    begin_operation(database);
    if (execute(database, "PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE") && is_blank(database))
        create_tables(database);
    for (enum profile_table table = 0; table < TABLE_COUNT; table++)
        save_table(database, table, &changes->tables[table]);
    for (enum attachment kind = 0; kind < ATTACHMENT_COUNT; kind++)
        save_attachments(database, kind, changes);
    execute(database, "COMMIT");
    end_transaction(database);
    return database->status == SQLITE_OK;
}

bool database_copy(struct database *database, const char *path)
{
    struct database copy;
    begin_operation(database);
    if (database_open(&copy, path) && execute(&copy, "PRAGMA journal_mode = OFF") &&
        database->status == SQLITE_OK) {
        sqlite3_backup *backup =
            sqlite3_backup_init(copy.connection, "main", database->connection, "main");
        check(&copy, backup ? sqlite3_backup_step(backup, -1) : SQLITE_NOMEM);
        check(&copy, sqlite3_backup_finish(backup));
    }
    if (database->status == SQLITE_OK)
        *database = (struct database){database->connection, copy.status, copy.cause};
    database_close(&copy);
    return database->status == SQLITE_OK;
}

const char *database_failure(const struct database *database)
{
    return database->cause != 0 ? os_explain(database->cause) : sqlite3_errstr(database->status);
}

/* Nothing is written here, so nothing can be lost. */
void database_close(struct database *database)
{
    sqlite3_close(database->connection);
    database->connection = NULL;
}
