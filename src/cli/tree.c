#include "report/tree.h"

#include "cli/reading.h"
#include "cli/terminal.h"

static struct error *execute(const struct command *command, char **arguments)
{
    struct reading reading = {0};
    bool is_bottom_up = false;
    const char *percent = "1";
    const char *format_name = NULL;
    enum output_format format = FORMAT_TEXT;
    const struct option_rule rules[] = {{"bottom-up", .flag = &is_bottom_up},
                                        {"min-percent", .text = &percent},
                                        {"format", .text = &format_name},
                                        {0}};
    double least_share = 0;
    struct error *error = reading_parse(&reading, command, arguments, rules);
    if (!error)
        error = option_percent("--min-percent", percent, 100, &least_share);
    if (!error)
        error = option_format(format_name, &format);
    if (!error)
        error = reading_open(&reading, TREE_FUNCTIONS);
    if (!error) {
        enum tree_direction direction = is_bottom_up ? TREE_BOTTOM_UP : TREE_TOP_DOWN;
        tree_nodes nodes = {0};
        tree_find(reading.tree, direction, least_share, &nodes);
        struct terminal_text screen = terminal_screen(stdout, TERMINAL_PIPE_WIDTH);
        if (format == FORMAT_TEXT)
            tree_write_text(&screen, reading.tree, direction, &nodes);
        else
            tree_write_data(&screen.text, reading.tree, &nodes,
                            format == FORMAT_JSON ? DATA_JSON : DATA_TSV);
        terminal_show(stdout, &screen);
        vector_deinit(&nodes);
    }
    reading_close(&reading);
    return error;
}

const struct command tree_command = {
    "tree",
    "show the call tree, top-down or bottom-up",
    "Usage: mixprof tree [FILE] [OPTIONS] [SELECTION]\n"
    "\n"
    "Shows the call tree. A chain of calls that all take the same time is one entry,\n"
    "and a recursion is shown once. FILE defaults to profile.mixprof.\n"
    "\n"
    "Options:\n"
    "  --bottom-up      start from where the time is spent, and show who called it\n"
    "  --min-percent P  leave out branches with less of the time (1)\n"
    "  --format FORMAT  text (the default), or tsv or json with a row for each node\n"
    "\n"
    "Examples:\n"
    "  mixprof tree --mine\n"
    "  mixprof tree --bottom-up --focus malloc\n",
    execute,
    .takes_selection = true,
};
