/* What the summary says of memory. The totals must have read it. */
#pragma once

#include "profile/call_tree.h"
#include "report/finding.h"
#include "report/terminal_text.h"

/* "134 MB at the peak, 520 MB allocated, 400 MB copied, 100 MB leaked". */
const char *memory_describe(struct terminal_text *screen, const struct sample_totals *totals);

/* That, and the lines with the most of each. Writes nothing if memory was not recorded. */
void memory_write_summary(struct terminal_text *screen, const struct sample_totals *totals);

/* Appends the findings on memory. Says whether one is of copies. */
bool memory_find(struct terminal_text *screen, const struct sample_totals *totals,
                 finding_vector *found);
