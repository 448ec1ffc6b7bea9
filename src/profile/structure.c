#include "profile/structure.h"

#include <strings.h>

#include "base/vector.h"
#include "profile/scan.h"

/* The columns of PRAGMA table_xinfo. */
enum { INFO_NAME = 1, INFO_TYPE = 2, INFO_DEFAULT = 4, INFO_KEY = 5, INFO_HIDDEN = 6 };

static const char *text_at(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column) ?: "";
}

/* A view and a virtual table have no pages. */
static struct error *check_is_stored(const struct profile *profile, const char *table)
{
    char *sql = heap_format("SELECT rootpage FROM sqlite_master WHERE name = '%s' COLLATE NOCASE "
                            "AND type IN ('table', 'view')",
                            table);
    sqlite3_stmt *select = NULL;
    int status =
        sqlite3_prepare_v2(profile->database, sql, -1, &select, NULL) ?: sqlite3_step(select);
    struct error *error = NULL;
    if (status == SQLITE_DONE)
        error = scan_refuse(profile, "it has no table %s", table);
    else if (status != SQLITE_ROW)
        error = scan_explain(profile);
    else if (sqlite3_column_int64(select, 0) == 0)
        error = scan_refuse(profile, "%s is a view or a virtual table", table);
    sqlite3_finalize(select);
    free(sql);
    return error;
}

/* A column that is computed could take any time, and a default is stored once for all rows. Takes
 * the column out of `missing`. */
static struct error *check_column(const struct profile *profile, const char *table,
                                  sqlite3_stmt *info, string_vector *missing)
{
    const char *name = text_at(info, INFO_NAME);
    bool is_id = strcasecmp(name, "id") == 0;
    if (sqlite3_column_int(info, INFO_KEY) != is_id ||
        (is_id && strcasecmp(text_at(info, INFO_TYPE), "INTEGER") != 0))
        return scan_refuse(profile, "the key of table %s is not its id", table);
    vector_each (wanted, missing) {
        if (!*wanted || strcasecmp(*wanted, name) != 0)
            continue;
        if (sqlite3_column_int(info, INFO_HIDDEN) != 0 ||
            sqlite3_column_type(info, INFO_DEFAULT) != SQLITE_NULL)
            return scan_refuse(profile, "%s.%s is computed, or has a default", table, *wanted);
        *wanted = NULL;
    }
    return NULL;
}

/* Frees `columns`, which are those besides the id. */
static struct error *check_table(const struct profile *profile, const char *table,
                                 string_vector *columns)
{
    vector_push(columns, "id");
    char *sql = heap_format("PRAGMA table_xinfo(%s)", table);
    sqlite3_stmt *info = NULL;
    struct error *error = check_is_stored(profile, table);
    int status = error ? SQLITE_OK : sqlite3_prepare_v2(profile->database, sql, -1, &info, NULL);
    while (!error && info && (status = sqlite3_step(info)) == SQLITE_ROW)
        error = check_column(profile, table, info, columns);
    if (!error && status != SQLITE_DONE)
        error = scan_explain(profile);
    vector_each (missing, columns)
        if (!error && *missing)
            error = scan_refuse(profile, "table %s has no column %s", table, *missing);
    sqlite3_finalize(info);
    free(sql);
    vector_deinit(columns);
    return error;
}

struct error *structure_check(const struct profile *profile)
{
    struct error *error = NULL;
    string_vector columns = {0};
    for (enum profile_table table = 0; table < TABLE_COUNT && !error; table++) {
        for (size_t i = 0; i < profile_schema[table].column_count; i++)
            vector_push(&columns, profile_schema[table].columns[i].name);
        error = check_table(profile, profile_schema[table].name, &columns);
    }
    for (enum attachment kind = 0; kind < ATTACHMENT_COUNT && !error; kind++) {
        vector_push(&columns, "size");
        vector_push(&columns, "zlib");
        error = check_table(profile, attachment_schema[kind].name, &columns);
    }
    return error;
}
