#include "profile/structure.h"

#include <strings.h>

#include "base/vector.h"
#include "profile/scan.h"

/* The columns of PRAGMA table_xinfo. */
enum { INFO_NAME = 1, INFO_TYPE = 2, INFO_DEFAULT = 4, INFO_KEY = 5, INFO_HIDDEN = 6 };

static const char *text_at(sqlite3_stmt *statement, int column)
{
    return FIRST_OF((const char *)sqlite3_column_text(statement, column), "");
}

/* A view and a virtual table have no pages. */
static struct error *check_is_stored(const struct profile *profile, const char *table, bool *exists)
{
    char *sql = heap_format("SELECT rootpage FROM sqlite_master WHERE name = '%s' COLLATE NOCASE "
                            "AND type IN ('table', 'view')",
                            table);
    sqlite3_stmt *select = NULL;
    int status = FIRST_OF(sqlite3_prepare_v2(profile->database, sql, -1, &select, NULL),
                          sqlite3_step(select));
    struct error *error = NULL;
    *exists = status == SQLITE_ROW;
    if (!*exists && status != SQLITE_DONE)
        error = scan_explain(profile);
    else if (*exists && sqlite3_column_int64(select, 0) == 0)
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

/* Leaves in `missing` the names of the columns that the table lacks, and NULL for the others. */
static struct error *check_columns(const struct profile *profile, const char *table,
                                   string_vector *missing)
{
    char *sql = heap_format("PRAGMA table_xinfo(%s)", table);
    sqlite3_stmt *info = NULL;
    struct error *error = NULL;
    int status = sqlite3_prepare_v2(profile->database, sql, -1, &info, NULL);
    while (!error && info && (status = sqlite3_step(info)) == SQLITE_ROW)
        error = check_column(profile, table, info, missing);
    if (!error && status != SQLITE_DONE)
        error = scan_explain(profile);
    sqlite3_finalize(info);
    free(sql);
    return error;
}

struct error *structure_check(const struct profile *profile, const struct table_schema *schema,
                              struct text *values)
{
    bool exists;
    struct error *error = check_is_stored(profile, schema->name, &exists);
    if (error || (!exists && schema->is_optional))
        return error;
    if (!exists)
        return scan_refuse(profile, "it has no table %s", schema->name);
    string_vector missing = {0};
    vector_push(&missing, "id");
    for (size_t i = 0; i < schema->column_count; i++)
        vector_push(&missing, schema->columns[i].name);
    error = check_columns(profile, schema->name, &missing);
    for (size_t i = 0; i < missing.count && !error; i++) {
        const struct column *column = i > 0 ? &schema->columns[i - 1] : &(struct column){"id"};
        if (missing.items[i] && !column->otherwise)
            error = scan_refuse(profile, "table %s has no column %s", schema->name, column->name);
        else
            text_format(values, "%s%s", i > 0 ? ", " : "",
                        missing.items[i] ? column->otherwise : column->name);
    }
    vector_deinit(&missing);
    return error;
}

struct error *structure_check_all(const struct profile *profile)
{
    static const struct column packed[] = {{"size"}, {"zlib"}};
    struct error *error = NULL;
    struct text values = {0};
    for (enum profile_table table = 0; table < TABLE_COUNT && !error; table++)
        error = structure_check(profile, &profile_schema[table], &values);
    for (enum attachment kind = 0; kind < ATTACHMENT_COUNT && !error; kind++)
        error = structure_check(
            profile,
            &(struct table_schema){attachment_schema[kind].name, 0, packed, COUNT_OF(packed)},
            &values);
    text_deinit(&values);
    return error;
}
