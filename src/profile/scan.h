/* Reading and checking the rows of a profile's tables. scan.c has profile.h's visits too. */
#pragma once

#include "profile/profile.h"

/* Fills in the table's rows and count. The tables that it refers to must be loaded. */
MUST_CHECK struct error *scan_load_table(struct profile *profile, enum profile_table table);

/* SQLite's last failure. */
MUST_CHECK struct error *scan_explain(const struct profile *profile);
