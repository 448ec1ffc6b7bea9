#include "report/callers.h"

#include "cli/reading.h"
#include "cli/terminal.h"

static struct error *execute(const struct command *command, char **arguments)
{
    struct reading reading = {0};
    const char *percent = "1";
    const char *format_name = NULL;
    const struct option_rule rules[] = {
        {"function", .list = &reading.selection.filters[FILTER_FUNCTION]},
        {"min-percent", .text = &percent},
        {"format", .text = &format_name},
        {0}};
    double least_share = 0;
    enum output_format format = FORMAT_TEXT;
    struct error *error = reading_parse(&reading, command, arguments, rules);
    if (!error)
        error = option_percent("--min-percent", percent, 100, &least_share);
    if (!error)
        error = option_format(format_name, &format);
    if (!error)
        error = reading_open(&reading, TREE_FUNCTIONS);
    if (!error) {
        struct terminal_text screen = terminal_screen(stdout, TERMINAL_PIPE_WIDTH);
        if (format == FORMAT_TEXT)
            callers_write_text(&screen, reading.tree, least_share);
        else
            callers_write_data(&screen.text, reading.tree,
                               format == FORMAT_JSON ? DATA_JSON : DATA_TSV);
        terminal_show(stdout, &screen);
    }
    reading_close(&reading);
    return error;
}

const struct command callers_command = {
    "callers",
    "list each function's callers and callees, as gprof does",
    "Usage: mixprof callers [FILE] [OPTIONS] [SELECTION]\n"
    "\n"
    "Shows each function below its callers and above its callees, with the time that\n"
    "was measured for each pair and, after run --count, its calls out of the callee's\n"
    "total. FILE defaults to profile.mixprof.\n"
    "\n"
    "Options:\n"
    "  --function RE    show only these functions\n"
    "  --min-percent P  leave out functions with less of the time, and join the\n"
    "                   callers or callees with less of a function's (1)\n"
    "  --format FORMAT  text (the default), or tsv or json, which have every pair\n"
    "\n"
    "Examples:\n"
    "  mixprof callers --function '^sweep$'\n"
    "  mixprof callers --mine\n",
    execute,
    .takes_selection = true,
};
