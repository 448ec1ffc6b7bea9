/* Every thread's stack, from a profile that has one sample of each. */
#pragma once

#include "profile/call_tree.h"
#include "report/terminal_text.h"

struct snapshot {
    const struct call_tree *tree; /* only its profile, function index and selection are used */
    bool is_stopped;              /* by a signal */
};

/* Threads with the same name and stack are shown together. */
void snapshot_write_text(struct terminal_text *screen, const struct snapshot *snapshot);

void snapshot_write_json(struct text *out, const struct snapshot *snapshot);
