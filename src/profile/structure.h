/* Checks that a file's tables are the plain ones that mixprof makes, so that reading them runs
 * nothing that the file defines. Other tables, columns, indexes, views and triggers may be there,
 * and are never used. */
#pragma once

#include "profile/profile.h"

MUST_CHECK struct error *structure_check_all(const struct profile *profile);

/* Checks one table, and appends the SQL that selects its id and its columns, with the defaults of
 * any that it lacks. Appends nothing for an optional table that is not there. */
MUST_CHECK struct error *structure_check(const struct profile *profile,
                                         const struct table_schema *schema, struct text *values);
