/* A function's instructions, with the time of each beside it. */
#pragma once

#include "report/source_lines.h"
#include "report/terminal_text.h"

/* Writes the hot stretches of each piece of code that is the function index's `function`, or that
 * it is inlined into. An instruction's total includes what it calls. */
void assembly_write(struct terminal_text *screen, struct source_lines *sources, uint32_t function);
