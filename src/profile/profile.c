#include "profile/profile.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/rates.h"
#include "base/vector.h"

enum { BUSY_WAIT_MS = 5000, SOURCE_SIZE_LIMIT = 64 << 20, PROGRESS_STEP = 1 << 16 };

/* From "The Database Header" in SQLite's file format. Numbers are big-endian. */
struct header {
    char magic[16];
    uint16_t page_size;
    char unused_1[10];
    uint32_t page_count;
    char unused_2[28];
    uint32_t user_version;
    uint32_t unused_3;
    uint32_t application_id;
};

static const char sqlite_magic[16] = "SQLite format 3";

/* How much of the header was read, or -1 with errno. */
static ssize_t read_header(const char *path, struct header *header, off_t *file_size)
{
    memset(header, 0, sizeof *header);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    ssize_t size = fd >= 0 && fstat(fd, &status) == 0 ? pread(fd, header, sizeof *header, 0) : -1;
    *file_size = size >= 0 ? status.st_size : 0;
    int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
    return size;
}

static bool is_signed(const struct header *header)
{
    return memcmp(header->magic, sqlite_magic, sizeof sqlite_magic) == 0 &&
           be32toh(header->application_id) == PROFILE_APPLICATION_ID;
}

bool profile_has_signature(const char *path)
{
    struct header header;
    off_t file_size;
    return read_header(path, &header, &file_size) > 0 && is_signed(&header);
}

static struct error *check_header(const char *path)
{
    struct header header;
    off_t file_size;
    ssize_t size = read_header(path, &header, &file_size);
    if (size < 0)
        return error_failure("cannot read %s: %s", path,
                             errno == ESPIPE ? "it is not a regular file" : strerror(errno));
    if (size == 0)
        return error_failure("%s is empty, so it is not a mixprof profile", path);
    if ((size_t)size < sizeof header &&
        memcmp(header.magic, sqlite_magic, MIN((size_t)size, sizeof sqlite_magic)) == 0)
        return error_failure("%s is cut short: it has only %zd bytes", path, size);
    if (!is_signed(&header))
        return error_failure("%s is not a mixprof profile", path);
    if (be32toh(header.user_version) > PROFILE_FORMAT_VERSION)
        return error_failure("%s comes from a newer mixprof (format %u, and this one reads up to "
                             "%d); upgrade mixprof to read it",
                             path, be32toh(header.user_version), PROFILE_FORMAT_VERSION);
    /* A journal means that a commit was interrupted, which SQLite will undo. */
    char *journal = heap_format("%s-journal", path);
    bool has_journal = access(journal, F_OK) == 0;
    free(journal);
    long long expected = (long long)be16toh(header.page_size) * be32toh(header.page_count);
    if (!has_journal && file_size < expected)
        return error_failure("%s is cut short: it has %lld of its %lld bytes", path,
                             (long long)file_size, expected);
    return NULL;
}

static struct error *database_error(const struct profile *profile)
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

/* Reads a column that is not text, and says whether its value is allowed. */
static bool read_number(const struct profile *profile, sqlite3_stmt *select, int index,
                        const struct column *column, uint64_t *value)
{
    if (column->type == COLUMN_WORD)
        *value = word_number(column->words, (const char *)sqlite3_column_text(select, index));
    else
        *value = (uint64_t)sqlite3_column_int64(select, index);
    if (column->words)
        return *value < word_number(column->words, NULL);
    if (column->type == COLUMN_REFERENCE || column->type == COLUMN_OWNER)
        return *value <= profile->counts[column->target] &&
               (*value > 0 || column->type == COLUMN_REFERENCE);
    return true;
}

/* `strings` may be NULL for a table without text. */
static struct error *read_row(const struct profile *profile, sqlite3_stmt *select,
                              const struct table_schema *schema, struct arena *strings, void *row)
{
    for (int i = 0; i < (int)schema->column_count; i++) {
        const struct column *column = &schema->columns[i];
        uint64_t value;
        if (column->type == COLUMN_TEXT) {
            const char *string = (const char *)sqlite3_column_text(select, i + 1);
            *column_text(column, row) = string ? arena_string(strings, string) : NULL;
        } else if (read_number(profile, select, i + 1, column, &value)) {
            column_set(column, row, value);
        } else {
            return error_failure("%s is damaged: %s %lld has a wrong %s", profile->path,
                                 schema->name, sqlite3_column_int64(select, 0), column->name);
        }
    }
    return NULL;
}

static sqlite3_stmt *select_all(const struct profile *profile, enum profile_table table)
{
    struct text sql = {0};
    schema_select(&sql, table);
    sqlite3_stmt *select = NULL;
    sqlite3_prepare_v2(profile->database, text_string(&sql), -1, &select, NULL);
    text_deinit(&sql);
    return select;
}

/* Ends a loop over `select` whose last step gave `status`. */
static struct error *finish_select(const struct profile *profile, sqlite3_stmt *select, int status,
                                   struct error *error)
{
    if (!error && status != SQLITE_DONE)
        error = database_error(profile);
    sqlite3_finalize(select);
    return error;
}

static struct error *load_table(struct profile *profile, enum profile_table table)
{
    const struct table_schema *schema = &profile_schema[table];
    size_t capacity = 1;
    profile->rows[table] = heap_array(capacity, schema->row_size);
    sqlite3_stmt *select = select_all(profile, table);
    struct error *error = NULL;
    int status = SQLITE_ERROR;
    while (select && !error && (status = sqlite3_step(select)) == SQLITE_ROW) {
        uint32_t id = profile->counts[table] + 1;
        profile->rows[table] =
            vector_grow(profile->rows[table], &capacity, id + 1, schema->row_size);
        void *row = (char *)profile->rows[table] + id * schema->row_size;
        if (sqlite3_column_int64(select, 0) != id)
            error =
                error_failure("%s is damaged: %s %u is missing", profile->path, schema->name, id);
        else
            error = read_row(profile, select, schema, &profile->strings, row);
        profile->counts[table] = id;
    }
    return finish_select(profile, select, status, error);
}

static struct error *load(struct profile *profile)
{
    sqlite3_busy_timeout(profile->database, BUSY_WAIT_MS);
    /* A view could run for ever. The transaction holds a file that is being recorded still. */
    sqlite3_db_config(profile->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_exec(profile->database, "PRAGMA trusted_schema = OFF; BEGIN", NULL, NULL, NULL);
    for (enum profile_table table = 0; table < TABLE_SAMPLE; table++) {
        struct error *error = load_table(profile, table);
        if (error)
            return error;
    }
    if (profile->counts[TABLE_RUN] == 0)
        return error_failure("%s is damaged: it describes no run", profile->path);
    profile->runs = profile->rows[TABLE_RUN];
    profile->notes = profile->rows[TABLE_NOTE];
    profile->processes = profile->rows[TABLE_PROCESS];
    profile->threads = profile->rows[TABLE_THREAD];
    profile->libraries = profile->rows[TABLE_LIBRARY];
    profile->sources = profile->rows[TABLE_SOURCE];
    profile->expressions = profile->rows[TABLE_EXPRESSION];
    profile->functions = profile->rows[TABLE_FUNCTION];
    profile->frames = profile->rows[TABLE_FRAME];
    profile->regions = profile->rows[TABLE_REGION];
    profile->region_times = profile->rows[TABLE_REGION_TIME];
    profile->live_memory = profile->rows[TABLE_LIVE_MEMORY];
    profile->arcs = profile->rows[TABLE_ARC];
    profile->uncounted = profile->rows[TABLE_UNCOUNTED];
    profile->stacks = profile->rows[TABLE_STACK];
    return NULL;
}

struct error *profile_borrow(sqlite3 *database, const char *name, struct profile **result)
{
    struct profile *profile = HEAP_NEW(struct profile);
    profile->path = arena_string(&profile->strings, name);
    profile->database = database;
    struct error *error =
        sqlite3_errcode(database) == SQLITE_CANTOPEN ? database_error(profile) : load(profile);
    if (error)
        profile_close(profile);
    else
        *result = profile;
    return error;
}

struct error *profile_open(const char *path, struct profile **result)
{
    struct error *error = check_header(path);
    if (error)
        return error;

    /* Write access, where there is any, lets SQLite undo a commit that was interrupted. */
    char *plain = heap_format("%s%s", path[0] == '/' ? "" : "./", path);
    sqlite3 *database;
    sqlite3_open_v2(plain, &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    free(plain);
    error = profile_borrow(database, path, result);
    if (error)
        sqlite3_close(database);
    else
        (*result)->owns_database = true;
    return error;
}

void profile_close(struct profile *profile)
{
    if (profile->owns_database)
        sqlite3_close(profile->database);
    for (enum profile_table table = 0; table < TABLE_COUNT; table++)
        free(profile->rows[table]);
    arena_deinit(&profile->strings);
    free(profile);
}

struct error *profile_each_row(const struct profile *profile, enum profile_table table,
                               void (*visit)(void *visitor, const void *row), void *visitor)
{
    sqlite3_stmt *select = select_all(profile, table);
    void *row = heap_array(1, profile_schema[table].row_size);
    uint64_t count = 0;
    struct error *error = NULL;
    int status = SQLITE_ERROR;
    while (select && !error && (status = sqlite3_step(select)) == SQLITE_ROW) {
        error = read_row(profile, select, &profile_schema[table], NULL, row);
        if (!error)
            visit(visitor, row);
        if (++count % PROGRESS_STEP == 0 && profile->on_progress)
            profile->on_progress(count);
    }
    free(row);
    return finish_select(profile, select, status, error);
}

bool profile_attachment(const struct profile *profile, enum attachment kind, uint32_t id,
                        struct text *text)
{
    sqlite3_stmt *select = NULL;
    char *sql =
        heap_format("SELECT size, zlib FROM %s WHERE id = %u", attachment_schema[kind].name, id);
    sqlite3_prepare_v2(profile->database, sql, -1, &select, NULL);
    free(sql);
    text_truncate(text, 0);
    bool has_text = sqlite3_step(select) == SQLITE_ROW &&
                    (uint64_t)sqlite3_column_int64(select, 0) <= SOURCE_SIZE_LIMIT;
    if (has_text) {
        uLongf size = (uLongf)sqlite3_column_int64(select, 0);
        text_repeat(text, '\0', size + 1);
        const Bytef *packed = sqlite3_column_blob(select, 1);
        has_text = uncompress((Bytef *)text->items, &size, packed,
                              (uLong)sqlite3_column_bytes(select, 1)) == Z_OK;
        text_truncate(text, has_text ? size : 0);
    }
    sqlite3_finalize(select);
    return has_text;
}

bool profile_is_finished(const struct profile *profile)
{
    for (uint32_t run = 1; run <= profile->counts[TABLE_RUN]; run++)
        if (!profile->runs[run].is_finished)
            return false;
    return true;
}

enum memory_mode profile_memory_mode(const struct profile *profile)
{
    enum memory_mode mode = MEMORY_OFF;
    for (uint32_t i = 1; i <= profile->counts[TABLE_RUN] && mode != MEMORY_SAMPLED; i++)
        mode = profile->runs[i].memory ?: mode;
    return mode;
}

uint64_t run_look_interval(const struct run *run)
{
    return run->origin == RUN_AGENT || run->period_ns == 0 ? WATCH_INTERVAL_NS : run->period_ns;
}
