#include "profile/scan.h"

#include <zlib.h>

#include "base/heap.h"
#include "base/vector.h"

enum { SOURCE_SIZE_LIMIT = 64 << 20, PROGRESS_STEP = 1 << 16 };

struct scan {
    const struct profile *profile;
    const struct table_schema *schema;
    struct arena *strings; /* NULL for a table without text */
    void (*visit)(void *visitor, const void *row);
    void *visitor;
    void *row;
    uint64_t count;
    struct error *error;
};

struct error *scan_explain(const struct profile *profile)
{
    int status = sqlite3_errcode(profile->database);
    const char *cause = sqlite3_errmsg(profile->database);
    if (status == SQLITE_CORRUPT || status == SQLITE_ERROR || status == SQLITE_NOTADB)
        return error_failure("%s is damaged: %s", profile->path, cause);
    return error_failure("cannot read %s: %s", profile->path, cause);
}

static uint64_t word_number(const char *const *words, const char *word)
{
    uint64_t number = 0;
    while (words[number] && !(word && string_equals(words[number], word)))
        number++;
    return number;
}

/* Says whether the value is allowed. */
static bool read_column(const struct scan *scan, const struct column *column, sqlite3_value *stored)
{
    if (column->type == COLUMN_TEXT) {
        const char *string = (const char *)sqlite3_value_text(stored);
        *column_text(column, scan->row) = string ? arena_string(scan->strings, string) : NULL;
        return true;
    }
    uint64_t value = column->type == COLUMN_WORD
                         ? word_number(column->words, (const char *)sqlite3_value_text(stored))
                         : (uint64_t)sqlite3_value_int64(stored);
    column_set(column, scan->row, value);
    if (column->words)
        return value < word_number(column->words, NULL);
    if (column->type == COLUMN_REFERENCE || column->type == COLUMN_OWNER)
        return value <= scan->profile->counts[column->target] &&
               (value > 0 || column->type == COLUMN_REFERENCE);
    return true;
}

static void take_row(sqlite3_context *context, int count, sqlite3_value **values)
{
    struct scan *scan = sqlite3_user_data(context);
    const struct profile *profile = scan->profile;
    const struct table_schema *schema = scan->schema;
    if ((uint64_t)sqlite3_value_int64(values[0]) != ++scan->count)
        scan->error = error_failure("%s is damaged: %s %lu is missing", profile->path, schema->name,
                                    scan->count);
    for (int i = 1; i < count && !scan->error; i++)
        if (!read_column(scan, &schema->columns[i - 1], values[i]))
            scan->error = error_failure("%s is damaged: %s %lu has a wrong %s", profile->path,
                                        schema->name, scan->count, schema->columns[i - 1].name);
    if (scan->error)
        sqlite3_result_error_code(context, SQLITE_ABORT);
    else
        scan->visit(scan->visitor, scan->row);
    if (scan->count % PROGRESS_STEP == 0 && profile->on_progress)
        profile->on_progress(scan->count);
}

/* An aggregate function gets the rows in half the time that stepping through them takes. */
static struct error *run(struct scan scan)
{
    sqlite3 *database = scan.profile->database;
    struct text sql = {0};
    text_append(&sql, "SELECT take_row(id");
    for (size_t i = 0; i < scan.schema->column_count; i++)
        text_format(&sql, ", %s", scan.schema->columns[i].name);
    text_format(&sql, ") FROM %s NOT INDEXED", scan.schema->name);
    scan.row = heap_array(1, scan.schema->row_size);
    int status = sqlite3_create_function(database, "take_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                         &scan, NULL, take_row, sqlite3_result_null)
                     ?: sqlite3_exec(database, text_string(&sql), NULL, NULL, NULL);
    free(scan.row);
    text_deinit(&sql);
    return scan.error || status == SQLITE_OK ? scan.error : scan_explain(scan.profile);
}

struct loader {
    struct profile *profile;
    enum profile_table table;
    size_t capacity;
};

static void keep_row(void *visitor, const void *row)
{
    struct loader *loader = visitor;
    size_t size = profile_schema[loader->table].row_size;
    void **rows = &loader->profile->rows[loader->table];
    size_t id = ++loader->profile->counts[loader->table];
    *rows = vector_grow(*rows, &loader->capacity, id + 1, size);
    memcpy((char *)*rows + id * size, row, size);
}

struct error *scan_load_table(struct profile *profile, enum profile_table table)
{
    profile->rows[table] = heap_array(1, profile_schema[table].row_size);
    return run((struct scan){profile, &profile_schema[table], &profile->strings, keep_row,
                             &(struct loader){profile, table, 1}});
}

struct error *profile_each_row(const struct profile *profile, enum profile_table table,
                               void (*visit)(void *visitor, const void *row), void *visitor)
{
    return run((struct scan){profile, &profile_schema[table], NULL, visit, visitor});
}

static sqlite3_stmt *select_attachments(const struct profile *profile, enum attachment kind,
                                        uint32_t first, uint32_t last)
{
    sqlite3_stmt *select = NULL;
    char *sql = heap_format("SELECT id, size, zlib FROM %s WHERE id BETWEEN %u AND %u",
                            attachment_schema[kind].name, first, last);
    sqlite3_prepare_v2(profile->database, sql, -1, &select, NULL);
    free(sql);
    return select;
}

static struct packed read_packed(sqlite3_stmt *select)
{
    const void *bytes = sqlite3_column_blob(select, 2);
    return (struct packed){bytes, (size_t)sqlite3_column_bytes(select, 2),
                           (uint64_t)sqlite3_column_int64(select, 1)};
}

bool profile_attachment(const struct profile *profile, enum attachment kind, uint32_t id,
                        struct text *text)
{
    sqlite3_stmt *select = select_attachments(profile, kind, id, id);
    struct packed packed =
        sqlite3_step(select) == SQLITE_ROW ? read_packed(select) : (struct packed){0};
    text_truncate(text, 0);
    bool has_text = packed.bytes && packed.whole_size <= SOURCE_SIZE_LIMIT;
    if (has_text) {
        uLongf size = packed.whole_size;
        text_repeat(text, '\0', size + 1);
        has_text = uncompress((Bytef *)text->items, &size, packed.bytes, packed.size) == Z_OK;
        text_truncate(text, has_text ? size : 0);
    }
    sqlite3_finalize(select);
    return has_text;
}

struct error *profile_each_attachment(const struct profile *profile, enum attachment kind,
                                      void (*visit)(void *visitor, uint32_t id,
                                                    struct packed packed),
                                      void *visitor)
{
    uint32_t count = profile->counts[attachment_schema[kind].owner];
    sqlite3_stmt *select = select_attachments(profile, kind, 1, count);
    int status = SQLITE_ERROR;
    while (select && (status = sqlite3_step(select)) == SQLITE_ROW) {
        uint64_t id = (uint64_t)sqlite3_column_int64(select, 0);
        if (id <= count)
            visit(visitor, (uint32_t)id, read_packed(select));
    }
    struct error *error = status == SQLITE_DONE ? NULL : scan_explain(profile);
    sqlite3_finalize(select);
    return error;
}
