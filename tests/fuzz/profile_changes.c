#include "profile_changes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/hash.h"
#include "profile/invariants.h"

static uint64_t random_state;

static uint64_t below(uint64_t limit)
{
    random_state = hash_word(random_state, 1);
    return (random_state >> 16) % limit;
}

#define ONE_OF(array) ((array)[below(COUNT_OF(array))])

/* Values that a column's type allows are the ones that get as far as the readers. */
static const char *const texts[] = {"NULL",
                                    "''",
                                    "' '",
                                    "'/'",
                                    "'../../a.R'",
                                    "'-e'",
                                    "'<GC>'",
                                    "'<anonymous>'",
                                    "'<top level>'",
                                    "'%s%n%999999d'",
                                    "'a' || char(10, 27, 9, 8238) || '\"\\;'",
                                    "CAST(x'ff80c3' AS TEXT)",
                                    "printf('%.3000c', 'x')",
                                    "printf('%.400c', char(38306))",
                                    "replace(printf('%.300c', 'x'), 'x', 'a ')",
                                    "'name' || id",
                                    "'base'",
                                    "'Rcpp'",
                                    "'libR.so'",
                                    "'libblas.so.3'",
                                    "'libgomp.so.1'",
                                    "'libc.so.6'",
                                    "'libmixprof-agent.so'",
                                    "'on_fatal_signal'",
                                    "'malloc'",
                                    "'Rf_duplicate'",
                                    "'Rf_eval'",
                                    "'.Call'",
                                    "'library'",
                                    "'tryCatchOne'",
                                    "'arma::arma_check'",
                                    "'Rcpp::Function_Impl::invoke'",
                                    "'cc1'",
                                    "'x[[\"a\"]]'",
                                    "'job.c'",
                                    "'job.R'"};
static const char *const small_numbers[] = {"0",       "0",          "1",          "2",
                                            "11",      "id",         "id % 3",     "id * 7919 % 50",
                                            "1048576", "2147483647", "2147483648", "4294967295"};
static const char *const amounts[] = {"0",
                                      "1",
                                      "id",
                                      "id * 7919 % 1000 * 1000000",
                                      "4294967296",
                                      "1000000000000",
                                      "1000000000000000",
                                      "(1 << 58) - id",
                                      "1 << 58"};
static const char *const wrong_values[] = {"NULL",
                                           "-1",
                                           "2",
                                           "1.5",
                                           "1e300",
                                           "'text'",
                                           "x'00ff'",
                                           "'a' || char(0) || 'b'",
                                           "4294967296",
                                           "(1 << 58) + 1",
                                           "9223372036854775807",
                                           "-9223372036854775808",
                                           "id",
                                           "id + 1",
                                           "1000000"};

static void append_reference(struct text *sql, enum profile_table table,
                             const struct column *column)
{
    const char *target = profile_schema[column->target].name;
    if (column->type == COLUMN_REFERENCE && below(4) == 0)
        text_append(sql, "NULL");
    else if (column->target == table)
        text_append(sql,
                    below(2) ? "id * 7919 % 10007 % id" : "max(id - 1 - id % 100 / 99 * id, 0)");
    else
        text_format(sql, "1 + (id * %lu + %lu) %% (SELECT max(id) FROM %s)", below(3), below(10000),
                    target);
}

static void append_word(struct text *sql, const struct column *column)
{
    size_t count = 1;
    while (column->words[count])
        count++;
    if (column->type == COLUMN_CODE)
        text_format(sql, "%lu", below(count));
    else
        text_format(sql, "'%s'", column->words[below(count)]);
}

static void append_value(struct text *sql, enum profile_table table, const struct column *column)
{
    switch (column->type) {
    case COLUMN_TEXT: text_append(sql, ONE_OF(texts)); break;
    case COLUMN_BOOL: text_append(sql, below(2) ? "1" : "0"); break;
    case COLUMN_U32: text_append(sql, ONE_OF(small_numbers)); break;
    case COLUMN_U64: text_append(sql, ONE_OF(amounts)); break;
    case COLUMN_CODE:
    case COLUMN_WORD: append_word(sql, column); break;
    case COLUMN_REFERENCE:
    case COLUMN_OWNER: append_reference(sql, table, column); break;
    }
}

/* The tables that most readers use come up more often. */
static enum profile_table choose_table(void)
{
    static const enum profile_table busy[] = {TABLE_RUN, TABLE_FUNCTION, TABLE_FRAME, TABLE_SAMPLE};
    return below(3) == 0 ? ONE_OF(busy) : (enum profile_table)below(TABLE_COUNT);
}

static void change_values(struct text *sql)
{
    enum profile_table table = choose_table();
    const struct table_schema *schema = &profile_schema[table];
    const struct column *column = &schema->columns[below(schema->column_count)];
    text_format(sql, "UPDATE %s SET %s = ", schema->name, column->name);
    if (below(12) == 0)
        text_append(sql, ONE_OF(wrong_values));
    else
        append_value(sql, table, column);
    /* A frame's kind and its function must agree. */
    if (table == TABLE_FRAME && column->type == COLUMN_WORD)
        text_append(sql, below(4) ? ", function = NULL" : "");
    static const int steps[] = {1, 1, 2, 5, 50};
    text_format(sql, " WHERE (id - 1) %% %d = 0", ONE_OF(steps));
}

/* In these, @ is a table and ? is one of its columns. */
static const char *const structures[] = {
    "DROP TABLE @",
    "DELETE FROM @",
    "DELETE FROM @ WHERE id = 2",
    "DELETE FROM @ WHERE id > (SELECT max(id) / 2 FROM @)",
    "UPDATE @ SET id = -id WHERE id = 1",
    "UPDATE @ SET id = id + 4294967296",
    "CREATE TEMP TABLE t AS SELECT * FROM @; UPDATE t SET id = NULL; INSERT INTO @ SELECT * FROM t",
    "ALTER TABLE @ RENAME COLUMN ? TO other",
    "ALTER TABLE @ ADD COLUMN extra TEXT DEFAULT 'x'",
    "ALTER TABLE @ RENAME COLUMN ? TO other; ALTER TABLE @ ADD COLUMN ? DEFAULT 1",
    "ALTER TABLE @ RENAME ? TO other; ALTER TABLE @ ADD ? AS (printf('%.999999999c', id))",
    "ALTER TABLE @ RENAME TO old; CREATE TABLE @ AS SELECT * FROM old ORDER BY id DESC",
    ("ALTER TABLE @ RENAME TO old; CREATE VIEW @ AS "
     "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT old.* FROM n, old"),
    "DROP TABLE @; CREATE VIRTUAL TABLE @ USING fts4(id, ?)",
    "CREATE INDEX extra ON @ (? DESC)",
    "CREATE TRIGGER extra AFTER UPDATE ON @ BEGIN DELETE FROM run; END",
    "PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage = 2 WHERE name = '@'",
    ("PRAGMA writable_schema = ON;"
     "UPDATE sqlite_master SET sql = sql || ' WITHOUT ROWID' WHERE name = '@'"),
    "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = 'CREATE' WHERE name = '@'",
    "PRAGMA user_version = 0",
};

static void change_structure(struct text *sql)
{
    const struct table_schema *schema = &profile_schema[below(TABLE_COUNT)];
    const char *table = schema->name;
    const char *column = schema->columns[below(schema->column_count)].name;
    if (below(8) == 0) {
        table = attachment_schema[below(ATTACHMENT_COUNT)].name;
        column = below(2) ? "size" : "zlib";
    }
    for (const char *at = ONE_OF(structures); *at; at++)
        if (*at == '@' || *at == '?')
            text_append(sql, *at == '@' ? table : column);
        else
            text_append_bytes(sql, at, 1);
}

#define NUMBERS_TO(count)                                                                          \
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " #count ") "
#define LAST(table) "(SELECT max(id) FROM " #table ")"
/* To be followed by the samples that get it. */
#define DEEP_STACK(frame)                                                                          \
    NUMBERS_TO(5000)                                                                               \
    "INSERT INTO stack SELECT NULL, " LAST(stack) " + i - 1, " frame " FROM n;"                    \
                                                  "UPDATE sample SET stack = " LAST(stack)

/* What other jobs have and the first profile may lack, and extremes of shape. */
static const char *const shapes[] = {
    "UPDATE sample SET clock = 4 WHERE id % 40 = 7; UPDATE process SET crash_signal = 11",
    "UPDATE sample SET weight_ns = 1 << 58 WHERE id % 11 = 0 AND id < 160",
    ("UPDATE allocation SET bytes = 1 << 58, count = 1 << 58, bytes_error = 1 << 58 "
     "WHERE id % 40 = 0 AND id < 600"),
    "UPDATE frame SET source = 1, line = id % 30, expression = NULL",
    "UPDATE frame SET source = 1 + id % 2, line = 4294967295 - id % 3, expression = 1",
    "UPDATE function SET source = 1 + id % 2, line = id % 4",
    "UPDATE frame SET kind = 'promise', function = NULL, distance = id % 5 WHERE id % 7 = 0",
    "UPDATE frame SET kind = 'inlined' WHERE kind = 'call' AND id % 3 > 0",
    "UPDATE thread SET process = 1, is_main = id = 1, tid = id, creator_tid = id - 1",
    "UPDATE thread SET is_main = 0, tid = id, creator_tid = 1 + id % 2",
    "UPDATE sample SET thread = 1 + id % (SELECT max(id) FROM thread)",
    "UPDATE arc SET kind = 'tail', jumper = function WHERE id % 2",
    "UPDATE library SET path = 'libgomp.so.1', is_r = 0 WHERE id % 2",
    "UPDATE library SET package = 'mine', is_r = 0, path = 'mine.so'",
    "UPDATE function SET is_unoptimised = 1, package = 'mine' WHERE kind = 'native'",
    "INSERT INTO note VALUES (NULL, 1, 'A note.'), (NULL, 1, '')",
    "INSERT INTO uncounted SELECT NULL, 1, id, 'short' FROM function WHERE id % 9 = 0",
    "DELETE FROM source_text",
    (NUMBERS_TO(1000) "INSERT INTO region SELECT NULL, " LAST(
        region) " + i - 1, i % 9 FROM n;"
                "UPDATE sample SET region = " LAST(region) " - id % 3"),
    (DEEP_STACK("1 + i % " LAST(frame)) ", weight_ns = 1e9 WHERE id = 30"),
    (DEEP_STACK(LAST(frame)) ", clock = 4 * (id % 2) WHERE id IN (31, 32)"),
};

static void change_shape(struct text *sql)
{
    text_append(sql, ONE_OF(shapes));
}

static void change_attachment(struct text *sql)
{
    static const char *const pieces[] = {"\n",           "x",   "\t\r", "\xff\xc3", "f(x)\n",
                                         "\xef\xbb\xbf", "\x90"};
    static const size_t counts[] = {0, 1, 3, 100, 20000};
    static const char *const sizes[] = {"0", "-1", "size + 1", "1 << 26", "1 << 40", "NULL"};
    struct text whole = {0};
    const char *piece = ONE_OF(pieces);
    for (size_t i = ONE_OF(counts); i > 0; i--)
        text_append_bytes(&whole, below(500) ? piece : "\0\0\0\0\0", strlen(piece));
    uLongf size = compressBound(whole.count);
    Bytef *packed = heap_array(size, 1);
    if (compress(packed, &size, (const Bytef *)text_string(&whole), whole.count) != Z_OK)
        abort();
    const char *table = attachment_schema[below(ATTACHMENT_COUNT)].name;
    text_format(sql, "UPDATE %s SET size = %zu, zlib = x'", table, whole.count);
    for (size_t i = 0, end = below(10) ? size : size / 2; i < end; i++)
        text_format(sql, "%02x", packed[i]);
    text_append(sql, "';");
    if (below(10) == 0)
        text_format(sql, "UPDATE %s SET size = %s", table, ONE_OF(sizes));
    free(packed);
    text_deinit(&whole);
}

/* SQLite keeps a page's header at its start, and fills it from its end. */
static void change_bytes(const char *path, FILE *log)
{
    enum { PAGE = 4096, NEAR = 120 };
    int fd = open(path, O_RDWR | O_CLOEXEC);
    off_t page = (off_t)below((uint64_t)lseek(fd, 0, SEEK_END) / PAGE + 1) * PAGE;
    off_t at = page + (off_t)(below(2) ? below(NEAR) : PAGE - 1 - below(NEAR));
    unsigned char byte = (unsigned char)below(256);
    bool cuts = below(8) == 0;
    if (cuts ? ftruncate(fd, at) != 0 : pwrite(fd, &byte, 1, at) != 1)
        abort();
    fprintf(log, cuts ? "-- cut at byte %ld\n" : "-- changed byte %ld\n", at);
    close(fd);
}

void profile_change(const char *path, uint64_t seed, FILE *log)
{
    static void (*const changes[])(struct text * sql) = {
        change_values, change_values, change_values,     change_values,    change_values,
        change_values, change_values, change_values,     change_shape,     change_shape,
        change_shape,  change_shape,  change_attachment, change_structure, NULL};
    random_state = seed;
    void (*change)(struct text * sql) = ONE_OF(changes);
    if (!change) {
        change_bytes(path, log);
        return;
    }
    struct text sql = {0};
    change(&sql);
    sqlite3 *database;
    int status = FIRST_OF(sqlite3_open(path, &database),
                          sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL),
                          sqlite3_limit(database, SQLITE_LIMIT_LENGTH, 1 << 20) < 0,
                          sqlite3_exec(database, "PRAGMA synchronous = OFF", NULL, NULL, NULL),
                          sqlite3_exec(database, text_string(&sql), NULL, NULL, NULL));
    fprintf(log, "%s; -- %s\n", text_string(&sql), status ? sqlite3_errmsg(database) : "done");
    sqlite3_close(database);
    text_deinit(&sql);
}
