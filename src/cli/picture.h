/* Drawing a graph with Graphviz. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum { GRAPH_DEFAULT_LIMIT = 25, GRAPH_DEFAULT_PERCENT = 2 };

struct picture {
    const char *extension;
    char *options[3]; /* dot's; there are none for DOT itself */
};

/* By the path's extension, or NULL. Standard output gets DOT. */
const struct picture *picture_find(const char *path);

/* Replaces the graph with its picture. `program` is dot's path. */
MUST_CHECK struct error *picture_draw(char *program, const struct picture *picture,
                                      struct text *graph);
