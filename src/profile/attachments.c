#include "profile/attachments.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/heap.h"
#include "profile/scan.h"

enum {
    MEGABYTE = 1 << 20,
    /* Source and machine code shrink about fourfold. A script that is mostly data may shrink a
     * thousandfold, and the allowance is for a few of those. */
    PACKING_LIMIT = 50,
    ALLOWANCE = 128 * MEGABYTE,
    CHUNK_SIZE = 1 << 15,
};

/* The most that a recording saves. */
static const int size_limits_mb[ATTACHMENT_COUNT] = {[ATTACHMENT_TEXT] = 64, [ATTACHMENT_CODE] = 1};

enum { SELECTED_ID, SELECTED_SIZE, SELECTED_ZLIB };

/* Of one row, or with an `id` of 0 of all. NULL if SQLite fails. */
static sqlite3_stmt *select_attachments(const struct profile *profile, enum attachment kind,
                                        uint32_t id)
{
    struct text sql = {0};
    text_format(&sql, "SELECT id, size, zlib FROM %s NOT INDEXED", attachment_schema[kind].name);
    if (id != 0)
        text_format(&sql, " WHERE id = %u", id);
    sqlite3_stmt *select = NULL;
    sqlite3_prepare_v2(profile->database, text_string(&sql), -1, &select, NULL);
    text_deinit(&sql);
    return select;
}

static struct packed read_packed(sqlite3_stmt *select)
{
    const void *bytes = sqlite3_column_blob(select, SELECTED_ZLIB);
    return (struct packed){bytes, (size_t)sqlite3_column_bytes(select, SELECTED_ZLIB),
                           (uint64_t)sqlite3_column_int64(select, SELECTED_SIZE)};
}

static bool is_possible(enum attachment kind, struct packed packed)
{
    return packed.whole_size <= (uint64_t)size_limits_mb[kind] * MEGABYTE;
}

/* Appends to `text`, if that is not NULL. Says whether there were as many bytes as stated. */
static bool unpack(struct packed packed, struct text *text)
{
    z_stream stream = {.next_in = (Bytef *)packed.bytes, .avail_in = (uInt)packed.size};
    int status = inflateInit(&stream);
    while (status == Z_OK && stream.total_out <= packed.whole_size) {
        Bytef chunk[CHUNK_SIZE];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = inflate(&stream, Z_NO_FLUSH);
        if (text)
            text_append_bytes(text, chunk, sizeof chunk - stream.avail_out);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END && stream.total_out == packed.whole_size;
}

struct totals {
    int64_t last_id;
    uint64_t packed;
    uint64_t whole;
};

static struct error *check_row(const struct profile *profile, enum attachment kind,
                               sqlite3_stmt *select, struct totals *seen)
{
    const struct attachment_schema *schema = &attachment_schema[kind];
    int64_t id = sqlite3_column_int64(select, SELECTED_ID);
    if (id <= seen->last_id || id > profile->counts[schema->owner])
        return scan_refuse(profile, "%s %" PRId64 " belongs to no %s", schema->name, id,
                           profile_schema[schema->owner].name);
    bool has_size = sqlite3_column_type(select, SELECTED_SIZE) == SQLITE_INTEGER;
    struct packed packed = read_packed(select);
    if (!has_size || !is_possible(kind, packed))
        return scan_refuse(profile, "%s %" PRId64 " has a size that is not from 0 to %d MB",
                           schema->name, id, size_limits_mb[kind]);
    *seen = (struct totals){id, seen->packed + packed.size, seen->whole + packed.whole_size};
    if (seen->whole > ALLOWANCE + PACKING_LIMIT * seen->packed)
        return scan_refuse(profile, "table %s unpacks to over %d times its size", schema->name,
                           PACKING_LIMIT);
    if (!unpack(packed, NULL))
        return scan_refuse(profile, "%s %" PRId64 " does not unpack to its size", schema->name, id);
    return NULL;
}

struct error *attachments_check(const struct profile *profile)
{
    struct error *error = NULL;
    for (enum attachment kind = 0; kind < ATTACHMENT_COUNT && !error; kind++) {
        struct totals seen = {0};
        sqlite3_stmt *select = select_attachments(profile, kind, 0);
        int status = SQLITE_ERROR;
        while (!error && select && (status = sqlite3_step(select)) == SQLITE_ROW)
            error = check_row(profile, kind, select, &seen);
        if (!error && status != SQLITE_DONE)
            error = scan_explain(profile);
        sqlite3_finalize(select);
    }
    return error;
}

bool profile_attachment(const struct profile *profile, enum attachment kind, uint32_t id,
                        struct text *text)
{
    text_truncate(text, 0);
    sqlite3_stmt *select = id != 0 ? select_attachments(profile, kind, id) : NULL;
    bool has_text = select && sqlite3_step(select) == SQLITE_ROW &&
                    is_possible(kind, read_packed(select)) && unpack(read_packed(select), text);
    if (!has_text)
        text_truncate(text, 0);
    sqlite3_finalize(select);
    return has_text;
}

struct error *profile_each_attachment(const struct profile *profile, enum attachment kind,
                                      void (*visit)(void *visitor, uint32_t id,
                                                    struct packed packed),
                                      void *visitor)
{
    sqlite3_stmt *select = select_attachments(profile, kind, 0);
    int status = SQLITE_ERROR;
    while (select && (status = sqlite3_step(select)) == SQLITE_ROW)
        visit(visitor, (uint32_t)sqlite3_column_int64(select, SELECTED_ID), read_packed(select));
    struct error *error = status == SQLITE_DONE ? NULL : scan_explain(profile);
    sqlite3_finalize(select);
    return error;
}

struct error *profile_forget_source(struct profile *profile, uint32_t source)
{
    ((struct source *)profile->rows[TABLE_SOURCE])[source].digest = 0;
    char *sql = heap_format("DELETE FROM %s WHERE id = %u", attachment_schema[ATTACHMENT_TEXT].name,
                            source);
    int status = sqlite3_exec(profile->database, sql, NULL, NULL, NULL);
    free(sql);
    return status == SQLITE_OK ? NULL : scan_explain(profile);
}
