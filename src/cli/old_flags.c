#include "cli/old_flags.h"

#include <stdlib.h>

#include "base/heap.h"

struct error *old_flags_refuse(const struct command *command, char **arguments,
                               const struct old_flags *refused)
{
    struct error *error = NULL;
    for (char **word = arguments + 1; *word && !error && !string_equals(*word, "--"); word++) {
        if (**word != '-' && command->runs_program)
            break;
        char *flag = heap_format("%.*s", (int)strcspn(*word, "="), *word);
        for (const struct old_flags *flags = refused; flags->names && !error; flags++)
            if (string_in_words(flag, flags->names))
                error =
                    error_usage("%s does not take %s; %s", command->name, flag, flags->equivalent);
        free(flag);
    }
    return error;
}
