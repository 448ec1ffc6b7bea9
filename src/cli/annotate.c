#include "report/annotate.h"

#include "cli/reading.h"
#include "cli/terminal.h"

enum { DEFAULT_LIMIT = 5 };

static struct error *execute(const struct command *command, char **arguments)
{
    struct reading reading = {.selection.reads_memory = true};
    string_vector *functions = &reading.selection.filters[FILTER_FUNCTION];
    struct annotation options = {0};
    const char *source = NULL;
    const char *limit = NULL;
    const struct option_rule rules[] = {{"function", .list = functions},
                                        {"source", .text = &source},
                                        {"asm", .flag = &options.shows_instructions},
                                        {"limit", 'n', .text = &limit},
                                        {0}};
    uint32_t count = DEFAULT_LIMIT;
    struct error *error = reading_parse(&reading, command, arguments, rules);
    if (!error)
        error = option_integer("--limit", limit, 0, INT32_MAX, &count);
    if (!error && source && options.shows_instructions)
        error =
            error_usage("--asm shows functions, so it goes with --function and not with --source");
    reading.selection.focuses_on_functions = true;
    if (!error)
        error = reading_open(&reading, TREE_LINES);
    options.limit = count;
    struct terminal_text screen = terminal_screen(stdout, TERMINAL_PIPE_WIDTH);
    if (!error && source)
        error = annotate_file(&screen, reading.tree, source);
    else if (!error)
        annotate_functions(&screen, reading.tree, options);
    terminal_show(error ? NULL : stdout, &screen);
    reading_close(&reading);
    return error;
}

const struct command annotate_command = {
    "annotate",
    "show source with the time of each line",
    "Usage: mixprof annotate [FILE] [OPTIONS] [SELECTION]\n"
    "\n"
    "Shows the source of your hottest functions, with each line's self time and its\n"
    "total, which includes the code that it calls or inlines. R code that was\n"
    "installed without source shows its hot calls. FILE defaults to profile.mixprof.\n"
    "\n"
    "Options:\n"
    "  --function RE    show these functions; shares are then of their time\n"
    "  --source PATH    show the whole of this file\n"
    "  --asm            add the hot instructions\n"
    "  -n, --limit N    functions to show (5), or 0 for all\n"
    "\n"
    "Examples:\n"
    "  mixprof annotate\n"
    "  mixprof annotate --function sweep --source-path ~/src/Amelia\n"
    "  mixprof annotate --source model.cpp\n",
    execute,
    .takes_selection = true,
};
