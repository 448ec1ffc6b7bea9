/* A flame graph as a plain SVG picture, with no script. */
#pragma once

#include <stdio.h>

#include "profile/call_tree.h"

/* The call tree must not have lines. */
void svg_write(FILE *out, const struct call_tree *tree);
