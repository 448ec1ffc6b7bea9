#include "profile/writer.h"

#include <errno.h>
#include <zlib.h>

#include "base/hash.h"
#include "base/table.h"

enum { BUSY_WAIT_MS = 5000, BATCH_ROWS = 64 };

struct writer {
    sqlite3 *database;
    sqlite3_stmt *inserts[TABLE_COUNT];
    /* Rows without text wait here, since a statement for many takes half the time. */
    struct batch {
        sqlite3_stmt *insert;
        struct text rows;
    } batches[TABLE_COUNT];
    sqlite3_stmt *attaches[ATTACHMENT_COUNT];
    VECTOR(bool) are_attached[ATTACHMENT_COUNT];
    uint32_t counts[TABLE_COUNT];
    struct interned_rows {
        struct table keys;
        id_vector ids;
    } interned[TABLE_COUNT];
    struct text key;

    char *failure;
};

static bool check(struct writer *writer, int status)
{
    if (status == SQLITE_OK || status == SQLITE_DONE)
        return true;
    /* SQLite calls a quota or a file size limit only an "I/O error". */
    int cause = status == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(writer->database);
    if (cause == 0 && status == SQLITE_IOERR)
        sqlite3_file_control(writer->database, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    if (!writer->failure)
        writer->failure = heap_string(cause ? strerror(cause) : sqlite3_errmsg(writer->database));
    return false;
}

static void execute(struct writer *writer, const char *sql)
{
    if (!writer->failure)
        check(writer, sqlite3_exec(writer->database, sql, NULL, NULL, NULL));
}

static void prepare(struct writer *writer, const char *sql, sqlite3_stmt **statement)
{
    if (!writer->failure)
        check(writer, sqlite3_prepare_v2(writer->database, sql, -1, statement, NULL));
}

static void run_statement(struct writer *writer, sqlite3_stmt *statement)
{
    check(writer, sqlite3_step(statement));
    sqlite3_reset(statement);
}

/* There is no write-ahead log, which does not work on NFS. A commit that is not synced still
 * survives the death of this process. */
static void create_tables(struct writer *writer)
{
    struct text sql = {0};
    text_format(&sql,
                "PRAGMA synchronous = OFF; BEGIN; PRAGMA application_id = %d;"
                "PRAGMA user_version = %d;",
                PROFILE_APPLICATION_ID, PROFILE_FORMAT_VERSION);
    for (enum profile_table table = 0; table < TABLE_COUNT; table++)
        schema_create(&sql, table);
    for (enum attachment kind = 0; kind < ATTACHMENT_COUNT; kind++)
        text_format(
            &sql,
            "CREATE TABLE %s (id INTEGER PRIMARY KEY REFERENCES %s, size INTEGER, zlib BLOB);",
            attachment_schema[kind].name, profile_schema[attachment_schema[kind].owner].name);
    execute(writer, text_string(&sql));
    for (enum profile_table table = 0; table < TABLE_COUNT; table++) {
        text_truncate(&sql, 0);
        schema_insert(&sql, table, 1);
        prepare(writer, text_string(&sql), &writer->inserts[table]);
    }
    for (enum attachment kind = 0; kind < ATTACHMENT_COUNT; kind++) {
        text_truncate(&sql, 0);
        text_format(&sql, "INSERT INTO %s VALUES (?, ?, ?)", attachment_schema[kind].name);
        prepare(writer, text_string(&sql), &writer->attaches[kind]);
    }
    text_deinit(&sql);
}

struct error *writer_create(const char *path, struct writer **result)
{
    struct writer *writer = HEAP_NEW(struct writer);
    /* Some builds of SQLite would take a name that starts with "file:" for a URI. */
    char *plain = path ? heap_format("%s%s", path[0] == '/' ? "" : "./", path) : heap_string("");
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    check(writer, sqlite3_open_v2(plain, &writer->database, flags, NULL));
    free(plain);
    sqlite3_busy_timeout(writer->database, BUSY_WAIT_MS);
    create_tables(writer);
    writer_commit(writer);
    if (writer->failure) {
        struct error *error =
            error_failure("cannot write %s: %s", path ?: "a temporary file", writer->failure);
        writer_destroy(writer);
        return error;
    }
    *result = writer;
    return NULL;
}

static void bind(sqlite3_stmt *statement, int index, const struct column *column, const void *row)
{
    if (column->type == COLUMN_TEXT) {
        sqlite3_bind_text(statement, index, *column_text(column, row), -1, SQLITE_STATIC);
        return;
    }
    uint64_t value = column_get(column, row);
    if (column->type == COLUMN_WORD)
        sqlite3_bind_text(statement, index, column->words[value], -1, SQLITE_STATIC);
    else if (column->type == COLUMN_REFERENCE && value == 0)
        sqlite3_bind_null(statement, index);
    else
        sqlite3_bind_int64(statement, index, (sqlite3_int64)value);
}

static void bind_row(sqlite3_stmt *insert, size_t place, enum profile_table table, uint32_t id,
                     const void *row)
{
    const struct table_schema *schema = &profile_schema[table];
    int first = (int)(place * (schema->column_count + 1)) + 1;
    sqlite3_bind_int64(insert, first, id);
    for (size_t i = 0; i < schema->column_count; i++)
        bind(insert, first + 1 + (int)i, &schema->columns[i], row);
}

static void flush(struct writer *writer, enum profile_table table)
{
    struct batch *batch = &writer->batches[table];
    size_t size = profile_schema[table].row_size;
    uint32_t count = (uint32_t)(batch->rows.count / size);
    bool is_full = count == BATCH_ROWS;
    if (is_full && !batch->insert) {
        struct text sql = {0};
        schema_insert(&sql, table, BATCH_ROWS);
        prepare(writer, text_string(&sql), &batch->insert);
        text_deinit(&sql);
    }
    sqlite3_stmt *insert = is_full ? batch->insert : writer->inserts[table];
    for (uint32_t i = 0; i < count && !writer->failure; i++) {
        bind_row(insert, is_full ? i : 0, table, writer->counts[table] - count + i + 1,
                 batch->rows.items + i * size);
        if (!is_full || i + 1 == count)
            run_statement(writer, insert);
    }
    text_truncate(&batch->rows, 0);
}

static void flush_all(struct writer *writer)
{
    for (enum profile_table table = 0; table < TABLE_COUNT; table++)
        flush(writer, table);
}

void writer_replace(struct writer *writer, enum profile_table table, uint32_t id, const void *row)
{
    flush(writer, table);
    if (writer->failure)
        return;
    bind_row(writer->inserts[table], 0, table, id, row);
    run_statement(writer, writer->inserts[table]);
}

static bool has_text(const struct table_schema *schema)
{
    for (size_t i = 0; i < schema->column_count; i++)
        if (schema->columns[i].type == COLUMN_TEXT)
            return true;
    return false;
}

uint32_t writer_add(struct writer *writer, enum profile_table table, const void *row)
{
    const struct table_schema *schema = &profile_schema[table];
    struct text *rows = &writer->batches[table].rows;
    uint32_t id = ++writer->counts[table];
    text_append_bytes(rows, row, schema->row_size);
    if (has_text(schema) || rows->count == BATCH_ROWS * schema->row_size)
        flush(writer, table);
    return id;
}

static void make_key(struct text *key, const struct table_schema *schema, const void *row)
{
    text_truncate(key, 0);
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct column *column = &schema->columns[i];
        if (column->type == COLUMN_TEXT) {
            const char *string = *column_text(column, row);
            text_append_bytes(key, string ? string : "", string ? strlen(string) + 1 : 1);
        } else {
            uint64_t value = column_get(column, row);
            text_append_bytes(key, &value, column->type == COLUMN_U64 ? 8 : 4);
        }
    }
}

uint32_t writer_intern(struct writer *writer, enum profile_table table, const void *row)
{
    struct interned_rows *rows = &writer->interned[table];
    make_key(&writer->key, &profile_schema[table], row);
    uint32_t *id = vector_at(&rows->ids,
                             table_intern(&rows->keys, writer->key.items, writer->key.count, NULL));
    if (*id == 0)
        *id = writer_add(writer, table, row);
    return *id;
}

uint32_t writer_source(struct writer *writer, struct source source, const char *text, size_t size)
{
    source.digest = text ? hash_bytes(0, text, size) | 1 : 0;
    uint32_t id = writer_intern(writer, TABLE_SOURCE, &source);
    if (text)
        writer_attach(writer, ATTACHMENT_TEXT, id, text, size);
    return id;
}

void writer_attach_packed(struct writer *writer, enum attachment kind, uint32_t id,
                          struct packed packed)
{
    bool *is_attached = vector_at(&writer->are_attached[kind], id);
    if (writer->failure || *is_attached)
        return;
    *is_attached = true;
    sqlite3_bind_int64(writer->attaches[kind], 1, id);
    sqlite3_bind_int64(writer->attaches[kind], 2, (sqlite3_int64)packed.whole_size);
    sqlite3_bind_blob(writer->attaches[kind], 3, packed.bytes, (int)packed.size, SQLITE_STATIC);
    run_statement(writer, writer->attaches[kind]);
}

void writer_attach(struct writer *writer, enum attachment kind, uint32_t id, const void *bytes,
                   size_t size)
{
    if (*vector_at(&writer->are_attached[kind], id))
        return;
    uLongf packed_size = compressBound(size);
    Bytef *packed = heap_array(packed_size, 1);
    if (compress(packed, &packed_size, bytes, size) == Z_OK)
        writer_attach_packed(writer, kind, id, (struct packed){packed, packed_size, size});
    free(packed);
}

void writer_truncate(struct writer *writer, enum profile_table table, uint32_t count)
{
    flush(writer, table);
    char *sql = heap_format("DELETE FROM %s WHERE id > %u", profile_schema[table].name, count);
    if (count < writer->counts[table])
        execute(writer, sql);
    writer->counts[table] = count;
    free(sql);
}

uint32_t writer_count(const struct writer *writer, enum profile_table table)
{
    return writer->counts[table];
}

void writer_commit(struct writer *writer)
{
    flush_all(writer);
    if (writer->failure)
        return;
    /* While someone is reading the file, the rows wait for the next commit. */
    int status = sqlite3_exec(writer->database, "COMMIT; BEGIN", NULL, NULL, NULL);
    if (status != SQLITE_BUSY)
        check(writer, status);
}

const char *writer_failure(const struct writer *writer)
{
    return writer->failure;
}

struct error *writer_peek(struct writer *writer, struct profile **profile)
{
    flush_all(writer);
    if (writer->failure)
        return error_failure("the recording could not be written: %s", writer->failure);
    return profile_borrow(writer->database, "the recording", profile);
}

/* Frees all but the database. */
static sqlite3 *release(struct writer *writer)
{
    sqlite3 *database = writer->database;
    flush_all(writer);
    execute(writer, "COMMIT");
    for (enum profile_table table = 0; table < TABLE_COUNT; table++) {
        sqlite3_finalize(writer->inserts[table]);
        sqlite3_finalize(writer->batches[table].insert);
        text_deinit(&writer->batches[table].rows);
        table_deinit(&writer->interned[table].keys);
        vector_deinit(&writer->interned[table].ids);
    }
    for (enum attachment kind = 0; kind < ATTACHMENT_COUNT; kind++) {
        sqlite3_finalize(writer->attaches[kind]);
        vector_deinit(&writer->are_attached[kind]);
    }
    text_deinit(&writer->key);
    free(writer->failure);
    free(writer);
    return database;
}

void writer_destroy(struct writer *writer)
{
    sqlite3_close(release(writer));
}

struct error *writer_read_back(struct writer *writer, const char *name, struct profile **profile)
{
    writer_commit(writer);
    struct error *error = writer->failure
                              ? error_failure("cannot write a temporary file: %s", writer->failure)
                              : profile_borrow(writer->database, name, profile);
    if (error) {
        writer_destroy(writer);
        return error;
    }
    (*profile)->owns_database = true;
    release(writer);
    return NULL;
}
