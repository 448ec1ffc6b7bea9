/* Which process a command is to look into. */
#pragma once

#include <sys/types.h>

#include "cli/options.h"

/* The R that the operand means. Without one, it lists the R processes, and on a terminal asks. */
MUST_CHECK struct error *picker_choose(const struct command *command,
                                       const struct operands *operands, pid_t *pid);
