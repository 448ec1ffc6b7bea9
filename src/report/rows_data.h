/* A flat table for programs to read. */
#pragma once

#include "report/data.h"
#include "report/rows.h"

void rows_write_data(struct text *out, const struct rows *rows, enum data_format format);
