/* Reading and checking the rows of a profile's tables. scan.c has profile_each_row too. */
#pragma once

#include "profile/profile.h"

/* Fills in the table's rows and count. The tables that it refers to must be loaded. */
MUST_CHECK struct error *scan_load_table(struct profile *profile, enum profile_table table);

/* The error for a file that breaks a rule, given the cause. */
PRINTF_LIKE(2)
MUST_CHECK struct error *scan_refuse(const struct profile *profile, const char *format, ...);

/* SQLite's last failure. */
MUST_CHECK struct error *scan_explain(const struct profile *profile);
