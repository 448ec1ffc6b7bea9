/* The recording commands, in a build that has no back end. */
#include "cli/command.h"

static struct error *refuse(const struct command *command, char **arguments)
{
    (void)arguments;
    return error_failure("this mixprof was built to read profiles only, so it has no %s",
                         command->name);
}

#define ABSENT(name, ...)                                                                          \
    const struct command name##_command = {#name, NULL, "This mixprof only reads profiles.\n",     \
                                           refuse, __VA_ARGS__}

ABSENT(run, .runs_program = true);
ABSENT(attach);
ABSENT(dump);
ABSENT(doctor);
ABSENT(config);
ABSENT(serve);
