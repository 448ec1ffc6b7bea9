#include "profile/writer.h"

#include <zlib.h>

#include "base/hash.h"
#include "profile/database.h"

enum { AUTOMATIC_COMMIT_SIZE = 8 << 20 };

struct writer {
    struct database database;
    struct changes changes;
    struct arena unsaved_bytes; /* the strings and attachments that the changes point to */
    size_t unsaved_size;
    size_t commit_size; /* the unsaved size at which it commits by itself */
    bool commits_on_request;

    uint32_t counts[TABLE_COUNT];
    VECTOR(bool) are_attached[ATTACHMENT_COUNT];
    struct interned_rows {
        struct table keys;
        id_vector ids;
    } interned[TABLE_COUNT];
    struct text key;
};

struct error *writer_create(const char *path, struct writer **result)
{
    struct writer *writer = HEAP_NEW(struct writer);
    writer->commit_size = AUTOMATIC_COMMIT_SIZE;
    if (database_open(&writer->database, path)) {
        *result = writer;
        return NULL;
    }
    struct error *error = error_failure("cannot write %s: %s", FIRST_OF(path, "a temporary file"),
                                        writer_failure(writer));
    writer_destroy(writer);
    return error;
}

void writer_commit_only_on_request(struct writer *writer)
{
    writer->commits_on_request = true;
}

static const void *keep_bytes(struct writer *writer, const void *bytes, size_t size)
{
    writer->unsaved_size += size;
    return arena_copy(&writer->unsaved_bytes, bytes, size);
}

/* Copies a row, with its strings, to a place among `rows` or to the one after the last. */
static void keep_row(struct writer *writer, enum profile_table table, struct text *rows,
                     size_t place, const void *row)
{
    const struct table_schema *schema = &profile_schema[table];
    if (place * schema->row_size == rows->count) {
        text_append_bytes(rows, row, schema->row_size);
        writer->unsaved_size += schema->row_size;
    }
    void *copy = memcpy(rows->items + place * schema->row_size, row, schema->row_size);
    for (const struct column *column = schema->columns;
         column < schema->columns + schema->column_count; column++) {
        const char **string = column->type == COLUMN_TEXT ? column_text(column, copy) : NULL;
        if (string && *string)
            *string = keep_bytes(writer, *string, strlen(*string));
    }
}

void writer_replace(struct writer *writer, enum profile_table table, uint32_t id, const void *row)
{
    struct table_changes *changes = &writer->changes.tables[table];
    if (id > changes->kept)
        keep_row(writer, table, &changes->added, id - changes->kept - 1, row);
    else
        keep_row(writer, table, &changes->replacements,
                 table_intern(&changes->replaced_ids, &id, sizeof id, NULL) - 1, row);
}

uint32_t writer_add(struct writer *writer, enum profile_table table, const void *row)
{
    uint32_t id = ++writer->counts[table];
    writer_replace(writer, table, id, row);
    if (writer->unsaved_size >= writer->commit_size && !writer->commits_on_request)
        writer_commit(writer);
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
    if (*is_attached)
        return;
    *is_attached = true;
    packed.bytes = keep_bytes(writer, packed.bytes, packed.size);
    vector_push(&writer->changes.attachments, (struct new_attachment){kind, id, packed});
}

void writer_attach(struct writer *writer, enum attachment kind, uint32_t id, const void *bytes,
                   size_t size)
{
    if (*vector_at(&writer->are_attached[kind], id))
        return;
    uLongf packed_size = compressBound(size);
    Bytef *packed = heap_array(packed_size, 1);
    /* With a buffer of that size, only the lack of memory can make it fail. */
    while (compress(packed, &packed_size, bytes, size) != Z_OK) {
        heap_make_room();
        packed_size = compressBound(size);
    }
    writer_attach_packed(writer, kind, id, (struct packed){packed, packed_size, size});
    free(packed);
}

void writer_truncate(struct writer *writer, enum profile_table table, uint32_t count)
{
    struct table_changes *changes = &writer->changes.tables[table];
    changes->kept = MIN(changes->kept, count);
    size_t size = (count - changes->kept) * profile_schema[table].row_size;
    writer->unsaved_size -= changes->added.count - size;
    text_truncate(&changes->added, size);
    writer->counts[table] = count;
}

uint32_t writer_count(const struct writer *writer, enum profile_table table)
{
    return writer->counts[table];
}

size_t writer_unsaved_size(const struct writer *writer)
{
    return writer->unsaved_size;
}

static void forget_changes(struct writer *writer)
{
    for (enum profile_table table = 0; table < TABLE_COUNT; table++) {
        struct table_changes *changes = &writer->changes.tables[table];
        changes->kept = writer->counts[table];
        text_deinit(&changes->added);
        table_deinit(&changes->replaced_ids);
        text_deinit(&changes->replacements);
    }
    vector_deinit(&writer->changes.attachments);
    arena_deinit(&writer->unsaved_bytes);
    writer->unsaved_size = 0;
}

bool writer_commit(struct writer *writer)
{
    bool is_saved = database_save(&writer->database, &writer->changes);
    if (is_saved)
        forget_changes(writer);
    writer->commit_size = 2 * writer->unsaved_size + AUTOMATIC_COMMIT_SIZE;
    return is_saved;
}

const char *writer_failure(const struct writer *writer)
{
    return writer->database.status == SQLITE_OK ? NULL : database_failure(&writer->database);
}

bool writer_is_blocked(const struct writer *writer)
{
    return writer->database.status == SQLITE_BUSY;
}

bool writer_copy(struct writer *writer, const char *path)
{
    return database_copy(&writer->database, path);
}

bool writer_reopen(struct writer *writer, const char *path)
{
    struct database reopened;
    bool is_open = database_open(&reopened, path);
    database_close(is_open ? &writer->database : &reopened);
    reopened.connection = is_open ? reopened.connection : writer->database.connection;
    writer->database = reopened;
    return is_open;
}

struct error *writer_peek(struct writer *writer, struct profile **profile)
{
    if (writer_failure(writer))
        return error_failure("the recording could not be written: %s", writer_failure(writer));
    return profile_borrow(writer->database.connection, "the recording", profile);
}

void writer_destroy(struct writer *writer)
{
    database_close(&writer->database);
    forget_changes(writer);
    for (enum profile_table table = 0; table < TABLE_COUNT; table++) {
        table_deinit(&writer->interned[table].keys);
        vector_deinit(&writer->interned[table].ids);
    }
    for (enum attachment kind = 0; kind < ATTACHMENT_COUNT; kind++)
        vector_deinit(&writer->are_attached[kind]);
    text_deinit(&writer->key);
    free(writer);
}

struct error *writer_read_back(struct writer *writer, const char *name, struct profile **profile)
{
    struct error *error =
        writer_commit(writer)
            ? profile_borrow(writer->database.connection, name, profile)
            : error_failure("cannot write a temporary file: %s", writer_failure(writer));
    if (!error) {
        (*profile)->owns_database = true;
        writer->database.connection = NULL;
    }
    writer_destroy(writer);
    return error;
}
