#include "cli/old_flags.h"
#include "cli/picture.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "export/callgrind.h"
#include "export/dot.h"
#include "export/legacy_reports.h"
#include "import/open.h"
#include "os/os.h"

static const struct old_flags refused[] = {
    {"--gv --evince --web --gif", "use mixprof view, or mixprof graph -o calls.png"},
    {"--interactive", "use mixprof view"},
    {"--disasm --addresses --show_addresses", "use mixprof annotate --asm --function RE"},
    {"--files", "use mixprof report --by line, or --by library"},
    {"--base --drop_negative", "use mixprof diff BEFORE AFTER"},
    {"--stacks --raw",
     "use mixprof export --format samples, or mixprof merge FILE -o OUT to keep the names"},
    {"--symbols", "use mixprof report --full-names"},
    {"--seconds", "use mixprof attach PID --duration SECONDS"},
    {"--nodefraction --edgefraction --maxdegree --scale", "use mixprof graph --min-percent P"},
    {"--inuse_space --inuse_objects --alloc_space --alloc_objects --show_bytes --heapcheck",
     "use mixprof run --memory, and then mixprof report --metric peak, leaked, alloc or allocs"},
    {"--total_delay --contentions --mean_delay", "use mixprof report --metric wall"},
    {"--add_lib --lib_prefix --tools --no-auto-signal-frm --no_strip_temp",
     "mixprof finds names by itself, and mixprof report --full-names keeps templates"},
    {0},
};

enum mode { TEXT, COLLAPSED, CALLGRIND, DOT, SVG, PDF, PS, LIST, MODE_COUNT };

struct request {
    enum mode mode;
    bool is_cumulative;
    bool by_line;
    uint32_t node_count;
};

static struct error *draw(struct text *out, const struct call_tree *tree,
                          const struct request *request)
{
    static const char *const extensions[] = {[SVG] = ".svg", [PDF] = ".pdf", [PS] = ".ps"};
    dot_write(out, tree, GRAPH_DEFAULT_PERCENT / 100.0, request->node_count);
    if (request->mode == DOT)
        return NULL;
    char *program = path_find_program("dot");
    struct error *error =
        program ? picture_draw(program, picture_find(extensions[request->mode]), out)
                : error_failure("drawing takes Graphviz, and dot is not on PATH; --dot needs none");
    free(program);
    return error;
}

static struct error *print(const struct call_tree *tree, const struct request *request)
{
    struct text out = {0};
    struct error *error = NULL;
    if (request->mode == TEXT)
        old_pprof_text(&out, tree, request->by_line, request->is_cumulative);
    else if (request->mode == LIST)
        old_pprof_list(&out, tree);
    else if (request->mode == COLLAPSED)
        old_pprof_collapsed(&out, tree);
    else if (request->mode == CALLGRIND)
        callgrind_write(stdout, tree);
    else
        error = draw(&out, tree, request);
    if (!error)
        fwrite(text_string(&out), 1, out.count, stdout);
    text_deinit(&out);
    return error;
}

static struct error *parse(const struct command *command, char **arguments, struct reading *reading,
                           struct request *request)
{
    bool modes[MODE_COUNT] = {false};
    const char *node_count = NULL;
    string_vector *filters = reading->selection.filters;
    const struct option_rule rules[] = {{"text", .flag = &modes[TEXT]},
                                        {"collapsed", .flag = &modes[COLLAPSED]},
                                        {"callgrind", .flag = &modes[CALLGRIND]},
                                        {"dot", .flag = &modes[DOT]},
                                        {"svg", .flag = &modes[SVG]},
                                        {"pdf", .flag = &modes[PDF]},
                                        {"ps", .flag = &modes[PS]},
                                        {"list", .list = &filters[FILTER_FUNCTION]},
                                        {"focus", .list = &filters[FILTER_FOCUS]},
                                        {"ignore", .list = &filters[FILTER_IGNORE]},
                                        {"cum", .flag = &request->is_cumulative},
                                        {"lines", .flag = &request->by_line},
                                        {"functions", .flag = &(bool){false}},
                                        {"nodecount", .text = &node_count},
                                        {0}};
    struct operands files;
    struct error *error =
        FIRST_OF(old_flags_refuse(command, arguments, refused),
                 options_parse(command, arguments, rules, NULL, &files),
                 option_integer("--nodecount", node_count, 0, INT32_MAX, &request->node_count));
    if (error)
        return error;
    if (files.count == 0 || files.count > 2)
        return error_usage("pprof takes one profile, after a program that it does not need; "
                           "mixprof merge joins several");
    reading->path = path_from_user(files.items[files.count - 1]);

    int given = 0;
    modes[LIST] = filters[FILTER_FUNCTION].count > 0;
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        given += modes[mode];
        request->mode = modes[mode] ? mode : request->mode;
    }
    if (request->by_line && request->mode != TEXT && request->mode != LIST &&
        request->mode != CALLGRIND)
        return error_usage("pprof takes --lines with --text alone; use mixprof annotate");
    return given > 1 ? error_usage("pprof takes one kind of output at a time") : NULL;
}

static struct error *execute(const struct command *command, char **arguments)
{
    struct reading reading = {0};
    struct request request = {.node_count = GRAPH_DEFAULT_LIMIT};
    struct error *error = parse(command, arguments, &reading, &request);
    bool counts_waits = false;
    char *companion = error ? NULL : import_find_companion(reading.path, &counts_waits);
    if (companion) {
        terminal_remark("using %s, which has R's functions too", companion);
        reading.path = companion;
        reading.selection.metric = counts_waits ? METRIC_WALL : METRIC_CPU;
    }
    bool needs_lines = request.by_line || request.mode == LIST || request.mode == CALLGRIND;
    error =
        FIRST_OF(error, FIRST_OF(reading_open(&reading, needs_lines ? TREE_LINES : TREE_FUNCTIONS),
                                 print(reading.tree, &request)));
    reading_close(&reading);
    free(companion);
    return error;
}

const struct command pprof_command = {
    "pprof",
    "stand in for gperftools' pprof",
    "Usage: mixprof pprof [OPTIONS] [PROGRAM] FILE\n"
    "\n"
    "Prints what google-pprof does, with right names. PROGRAM is not needed. FILE is\n"
    "any profile; if mixprof wrote FILE.mixprof beside it, that one is used.\n"
    "\n"
    "Options:\n"
    "  --text         a table of functions (the default); --cum sorts it by total,\n"
    "                 and --lines makes it one of lines\n"
    "  --list=RE      the source of the matching functions\n"
    "  --dot, --svg, --pdf, --ps  the call graph, of --nodecount=N functions\n"
    "  --callgrind    for KCachegrind\n"
    "  --collapsed    for flamegraph.pl\n"
    "  --focus=RE     keep the stacks that pass through a matching function\n"
    "  --ignore=RE    drop them\n"
    "\n"
    "Example:\n"
    "  mixprof pprof --text --cum /usr/bin/R myprof.log\n",
    execute,
};
