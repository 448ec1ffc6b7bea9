/* Formatting call counts, and explaining those that are incomplete. */
#pragma once

#include "report/rows.h"
#include "report/terminal_text.h"

/* "16,940", "16,940+", "inlined" or "not counted"; "" for a function that was not asked for. */
const char *counted_calls(struct terminal_text *screen, struct function_calls calls);
/* "1.2 us", "~1.2 us" if it rests on few samples, or "". */
const char *counted_time(struct terminal_text *screen, const struct call_tree *tree,
                         const struct row *row);
/* A sentence on why a function's count is not whole, or NULL if it is. */
const char *counted_explain(enum obstacle obstacle);

/* Explains what needs it in the first `count` rows. */
void counted_write_notes(struct terminal_text *screen, const struct rows *rows, size_t count);
/* The summary's table. Writes nothing if nothing was counted. */
void counted_write_summary(struct terminal_text *screen, const struct call_tree *tree);

/* Fails, and says how to count, unless the profile has counts. */
MUST_CHECK struct error *counted_check(const struct sample_totals *totals);
