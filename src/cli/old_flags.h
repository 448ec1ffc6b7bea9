/* The flags of other tools that mixprof's stand-ins for them do not take. */
#pragma once

#include "cli/command.h"

struct old_flags {
    const char *names; /* separated by spaces, with their dashes; NULL ends a list */
    const char *equivalent;
};

/* Refuses the first of those among the options. They end at the first operand of a command that
 * runs a program. */
MUST_CHECK struct error *old_flags_refuse(const struct command *command, char **arguments,
                                          const struct old_flags *refused);
