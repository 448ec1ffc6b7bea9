/* A flame graph as a plain SVG picture, with no script. */
#pragma once

#include <stdio.h>

#include "profile/call_tree.h"

/* The view must not have lines. */
void svg_write(FILE *out, const struct view *view);
