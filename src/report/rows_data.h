/* A flat table for programs to read. Both forms have the same fields, in seconds. */
#pragma once

#include "report/rows.h"

void rows_write_json(struct text *out, const struct rows *rows);

/* A heading, then a line for each row. An absent value is empty; control characters are escaped. */
void rows_write_tsv(struct text *out, const struct rows *rows);
