#include "profile/merge.h"

#include "cli/options.h"
#include "cli/terminal.h"
#include "record/output.h"

static struct error *write_merged(const struct output *output, const struct operands *files)
{
    struct merger merger = {0};
    struct error *error = writer_create(output->partial_path, &merger.writer);
    if (error)
        return error;
    for (size_t i = 0; i < files->count && !error && !writer_failure(merger.writer); i++) {
        terminal_progress("Merging %zu of %zu profiles", i + 1, files->count);
        error = merger_add(&merger, files->items[i]);
    }
    terminal_end_progress();
    writer_commit(merger.writer);
    if (!error && writer_failure(merger.writer))
        error = error_failure("cannot write %s: %s", output->path, writer_failure(merger.writer));
    writer_destroy(merger.writer);
    merger_deinit(&merger);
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
    error = write_merged(&output, &files);
    if (error)
        output_discard(&output);
    else
        error = output_publish(&output);
    output_deinit(&output);
    return error;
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
