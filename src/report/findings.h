/* The causes of slowness that mixprof can recognise in a profile. */
#pragma once

#include "profile/call_tree.h"
#include "report/finding.h"
#include "report/terminal_text.h"

/* Fills an empty `found` with the few that matter most: those of memory, then those of time by
 * their size. The call tree must have lines and all frames. */
void findings_find(struct terminal_text *screen, const struct call_tree *tree,
                   finding_vector *found);

/* Appends one if start-up, loading and compilers have taken longer than the work. */
void findings_find_preparation(struct terminal_text *screen, const struct call_tree *tree,
                               finding_vector *found);
