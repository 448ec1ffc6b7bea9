/* A flat table for programs to read. */
#pragma once

#include "report/data.h"
#include "report/rows.h"

void rows_write_data(struct text *out, const struct rows *rows, enum data_format format);

/* Its two parts: the JSON members on the whole selection, and the rows without their heading. */
void rows_write_totals(struct text *out, const struct call_tree *tree);
void rows_write_each(struct text *out, const struct rows *rows, enum data_format format);
