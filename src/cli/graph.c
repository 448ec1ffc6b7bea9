#include <unistd.h>

#include "cli/destination.h"
#include "cli/picture.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "export/dot.h"
#include "os/os.h"

static struct error *save(const char *path, struct text *graph, bool tells_where)
{
    const struct picture *picture = picture_find(path);
    char *program = path_find_program("dot");
    bool lacks_dot = picture->options[0] && !program;
    char *target = lacks_dot ? heap_format("%.*s.dot", (int)(strrchr(path, '.') - path), path)
                             : heap_string(path);
    struct error *error =
        picture->options[0] && program ? picture_draw(program, picture, graph) : NULL;
    if (!error)
        error = destination_write(target, graph);
    if (!error && lacks_dot)
        terminal_remark("wrote %s, since drawing it takes Graphviz, and dot is not on PATH",
                        target);
    else if (!error && tells_where)
        terminal_remark("wrote %s", target);
    free(target);
    free(program);
    return error;
}

static struct error *execute(const struct command *command, char **arguments)
{
    struct reading reading = {0};
    const char *output = NULL;
    const char *percent = NULL;
    const char *limit = NULL;
    const struct option_rule rules[] = {{"output", 'o', .text = &output},
                                        {"min-percent", .text = &percent},
                                        {"limit", 'n', .text = &limit},
                                        {0}};
    double least_share = GRAPH_DEFAULT_PERCENT / 100.0;
    uint32_t count = GRAPH_DEFAULT_LIMIT;
    struct error *error = reading_parse(&reading, command, arguments, rules);
    const char *path = FIRST_OF(output, terminal_is_at(STDOUT_FILENO) ? "profile.svg" : "-");
    if (!error && !picture_find(path))
        error = error_usage("-o must end in .svg, .pdf, .png or .dot, and %s does not", path);
    if (!error)
        error = option_percent("--min-percent", percent, 100, &least_share);
    if (!error)
        error = option_integer("--limit", limit, 0, INT32_MAX, &count);
    if (!error)
        error = reading_open(&reading, TREE_FUNCTIONS);
    if (!error) {
        struct text graph = {0};
        dot_write(&graph, reading.tree, least_share, count);
        error = save(path, &graph, !output && terminal_is_at(STDOUT_FILENO));
        text_deinit(&graph);
    }
    reading_close(&reading);
    return error;
}

const struct command graph_command = {
    "graph",
    "draw the call graph",
    "Usage: mixprof graph [FILE] [-o OUT.svg|pdf|png|dot] [OPTIONS] [SELECTION]\n"
    "\n"
    "Draws the functions that matter, and the calls between them, with Graphviz. It\n"
    "writes DOT if dot is not installed. FILE defaults to profile.mixprof.\n"
    "\n"
    "Options:\n"
    "  -o, --output OUT  profile.svg from a terminal; else DOT on standard output\n"
    "  --min-percent P   leave out functions and calls with less of the time (2)\n"
    "  -n, --limit N     functions to draw (25), or 0 for all\n"
    "\n"
    "Examples:\n"
    "  mixprof graph -o calls.pdf\n"
    "  mixprof graph --focus emcore -o emcore.svg\n",
    execute,
    .takes_selection = true,
};
