/* The first screen, and the parts of it that the viewer and the pictures share. */
#pragma once

#include "report/hot_spots.h"
#include "report/terminal_text.h"

enum summary_occasion { SUMMARY_AFTER_RUN, SUMMARY_ON_REQUEST };

/* The call tree's detail must be TREE_FUNCTIONS. */
void summary_write(struct terminal_text *screen, const struct call_tree *tree,
                   enum summary_occasion occasion);

/* What was run. It is not yet printable. */
const char *summary_subject(struct terminal_text *screen, const struct profile *profile);

/* "2.31 s elapsed, 2.19 s CPU (0.9 cores busy)". */
const char *summary_times(struct terminal_text *screen, const struct call_tree *tree);

/* "Hottest path (31%)". There must be a path. */
const char *summary_path_heading(struct terminal_text *screen, const struct call_tree *tree,
                                 const struct hot_spots *spots);
