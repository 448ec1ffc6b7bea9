/* Checks that a file's tables are the plain ones that mixprof makes, so that reading them runs
 * nothing that the file defines. Other tables, columns, indexes, views and triggers may be there,
 * and are never used. */
#pragma once

#include "profile/profile.h"

MUST_CHECK struct error *structure_check(const struct profile *profile);
