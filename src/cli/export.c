#include <unistd.h>

#include "cli/destination.h"
#include "cli/reading.h"
#include "export/callgrind.h"
#include "export/folded.h"
#include "export/pprof.h"
#include "export/rprof.h"
#include "export/samples.h"
#include "export/speedscope.h"
#include "export/svg.h"
#include "os/os.h"

static const struct format {
    const char *name;
    enum call_tree_detail detail;
    void (*write)(FILE *out, const struct call_tree *tree);
    bool lists_samples;
    bool is_for_time;
    bool is_binary;
    void (*prepare)(struct selection *selection);
} formats[] = {
    {"folded", TREE_FUNCTIONS, folded_write},
    {"svg", TREE_FUNCTIONS, svg_write},
    {"samples", TREE_FUNCTIONS, samples_write, .lists_samples = true},
    {"callgrind", TREE_LINES, callgrind_write},
    {"pprof", TREE_LINES | TREE_INLINING, pprof_write, .is_binary = true, .prepare = pprof_widen},
    {"rprof", TREE_LINES, rprof_write, .lists_samples = true, .is_for_time = true},
    {"speedscope", TREE_FUNCTIONS, speedscope_write, .lists_samples = true},
};

static struct error *find_format(const char *name, const struct format **format)
{
    const char *names[COUNT_OF(formats)];
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        names[i] = formats[i].name;
    unsigned index = 0;
    struct error *error = name
                              ? option_choice("--format", name, names, COUNT_OF(names), &index)
                              : error_usage("export needs a format, such as --format %s", names[0]);
    *format = &formats[index];
    return error;
}

static struct error *prepare(const struct format *format, const char *path,
                             struct selection *selection)
{
    if (format->is_for_time && metric_is_memory(selection->metric))
        return error_usage("--format %s is for time, and not for memory", format->name);
    if (format->is_binary && string_equals(path, "-") && terminal_is_at(STDOUT_FILENO))
        return error_usage("--format %s is not text; name a file with -o", format->name);
    selection->lists_samples = format->lists_samples;
    if (format->prepare)
        format->prepare(selection);
    return NULL;
}

static struct error *execute(const struct command *command, char **arguments)
{
    const char *name = NULL;
    const char *path = "-";
    const struct option_rule rules[] = {
        {"format", .text = &name}, {"output", 'o', .text = &path}, {0}};
    struct reading reading = {0};
    const struct format *format = NULL;
    struct error *error = reading_parse(&reading, command, arguments, rules);
    if (!error)
        error = find_format(name, &format);
    if (!error)
        error = FIRST_OF(
            prepare(format, path, &reading.selection), reading_open(&reading, format->detail),
            sample_totals_check_metric(reading.profile, reading.selection.first_metric));
    struct destination destination;
    if (!error)
        error = destination_open(&destination, path);
    if (!error) {
        format->write(destination.stream, reading.tree);
        error = destination_close(&destination);
    }
    reading_close(&reading);
    return error;
}

const struct command export_command = {
    "export",
    "write a profile in another tool's format",
    "Usage: mixprof export [FILE] --format FORMAT [-o OUT] [SELECTION]\n"
    "\n"
    "FILE defaults to profile.mixprof, and OUT to standard output.\n"
    "\n"
    "Formats:\n"
    "  folded      one stack a line, root first, joined by semicolons, with its\n"
    "              microseconds, bytes or count: what flamegraph.pl reads\n"
    "  pprof       for go tool pprof, with lines, labels and every metric\n"
    "  rprof       for summaryRprof() and profvis(prof_input =)\n"
    "  callgrind   for KCachegrind, with lines and any counted calls\n"
    "  speedscope  for speedscope, thread by thread in order of time\n"
    "  svg         a flame graph, as a plain picture\n"
    "  samples     TSV, with a row for each sample\n"
    "\n"
    "Examples:\n"
    "  mixprof export --format svg --mine -o flame.svg\n"
    "  mixprof export --format folded > stacks.txt\n",
    execute,
    .takes_selection = true,
};
