/* Windows gives a program one string, which the program splits into its arguments. */
#pragma once

#include "base/text.h"

/* Appends `argument`, after a space unless `line` is empty, so that CommandLineToArgvW and the C
 * library read it back unchanged. This is not enough for cmd.exe or a batch file, which have rules
 * of their own. */
void command_line_append(struct text *line, const char *argument);

/* The line for `arguments`, which end with NULL. The caller frees it. */
char *command_line_create(char *const *arguments);
