/* Source with the time of each line beside it. */
#pragma once

#include "profile/call_tree.h"
#include "report/terminal_text.h"

struct annotation {
    size_t limit; /* of functions; 0 for all */
    bool shows_instructions;
};

/* The functions that --function marks, with the user's own that are inlined into them; or else the
 * user's hottest. The call tree must have lines. */
void annotate_functions(struct terminal_text *screen, const struct call_tree *tree,
                        struct annotation options);

/* The whole of each sampled file whose path ends as `path` does. Fails if there is none. */
MUST_CHECK struct error *annotate_file(struct terminal_text *screen, const struct call_tree *tree,
                                       const char *path);
