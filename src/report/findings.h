/* What a profile says about its own causes: each with its measured share, its place and a remedy.
 */
#pragma once

#include "profile/call_tree.h"
#include "report/terminal_text.h"

/* Fills an empty `found` with a few sentences, on the page's scratch, for each finding that matters
 * most: those of memory, then those of time by their size. The call tree must have lines and all
 * frames.
 */
void findings_find(struct terminal_text *screen, const struct call_tree *tree,
                   string_vector *found);
