/* The flat profile, as gprof prints it. */
#pragma once

#include "report/rows.h"

/* The rows are functions of a call tree of time, in order of self time. As in gprof, a function's
 * calls to itself are not among its calls. */
void gprof_write_flat(struct text *out, const struct rows *rows);
