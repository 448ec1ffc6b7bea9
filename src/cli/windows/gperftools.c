/* The stand-in for gperftools, which Windows does not have. */
#include "cli/command.h"
#include "cli/record/time_slice.h"

static struct error *refuse(const struct command *command, char **arguments)
{
    (void)command;
    (void)arguments;
    return error_failure("the stand-in for gperftools is for Linux only; on Windows, use "
                         "mixprof_start() and mixprof_stop() from mixprof.h");
}

const struct command config_command = {"config", NULL, "This is for Linux only.\n", refuse};

void (*const slice_saver)(struct writer *writer, const struct entry_slice *slice) = NULL;
