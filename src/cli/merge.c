#include "profile/merge.h"

#include "cli/options.h"
#include "cli/terminal.h"
#include "import/open.h"
#include "os/os.h"
#include "profile/output.h"

static struct error *write_merged(struct writer *writer, const struct operands *given)
{
    struct arena arena = {0};
    string_vector files = {0};
    for (size_t i = 0; i < given->count; i++)
        path_expand(path_from_user(given->items[i]), &arena, &files);
    struct merger merger = {writer};
    struct error *error = NULL;
    for (size_t i = 0; i < files.count && !error && !writer_failure(writer); i++) {
        terminal_progress("Merging %zu of %zu profiles", i + 1, files.count);
        struct profile *profile = NULL;
        error = FIRST_OF(import_open(files.items[i], &profile),
                         merger_add(&merger, profile, files.items[i]));
        if (profile)
            profile_close(profile);
    }
    terminal_end_progress();
    merger_deinit(&merger);
    vector_deinit(&files);
    arena_deinit(&arena);
    return error;
}

static struct error *execute(const struct command *command, char **arguments)
{
    const char *path = NULL;
    const struct option_rule rules[] = {{"output", 'o', .text = &path}, {0}};
    struct operands files;
    struct error *error = options_parse(command, arguments, rules, NULL, &files);
    if (!error && (files.count == 0 || !path))
        return error_usage("merge needs profiles and an output, as in mixprof merge task-*.mixprof "
                           "-o all.mixprof");
    if (error)
        return error;
    struct output output;
    char *expanded = output_expand(path);
    error = output_claim(&output, expanded);
    free(expanded);
    if (error)
        return error;
    if (output.remark)
        terminal_remark("%s", output.remark);
    return output_finish(&output, write_merged(output.writer, &files));
}

const struct command merge_command = {
    "merge",
    "join many profiles into one",
    "Usage: mixprof merge FILE... -o OUT\n"
    "\n"
    "Joins profiles, from any machines, into one that every command reads. Functions\n"
    "are matched by name, so the machines may have different builds.\n"
    "\n"
    "Example, for the tasks of a Slurm array:\n"
    "  srun mixprof run -q -o task-%h-%p.mixprof analysis.R\n"
    "  mixprof merge task-*.mixprof -o all.mixprof\n",
    execute,
};
