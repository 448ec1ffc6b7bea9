#include "report/diff.h"

#include <strings.h>

#include "cli/destination.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "cli/viewer.h"
#include "export/html.h"
#include "os/os.h"
#include "profile/output_files.h"

enum { DEFAULT_LIMIT = 12, LARGEST_PERCENT = 100000 };

struct request {
    char *old_path;
    const char *paths[2];
    unsigned parts;
    enum output_format format;
    uint32_t limit;
    const char *fail_over;
    double allowed_growth;
    const char *page_path;
    struct html_request screen;
};

static struct error *find_files(struct request *request, const struct operands *files)
{
    request->old_path = output_old_path(PROFILE_DEFAULT_PATH);
    if (files->count != 0 && files->count != 2)
        return error_usage(
            "diff takes two profiles, the earlier one first, or none to compare the last two runs");
    request->paths[BEFORE] =
        files->count ? path_from_user(files->items[BEFORE]) : request->old_path;
    request->paths[AFTER] =
        files->count ? path_from_user(files->items[AFTER]) : PROFILE_DEFAULT_PATH;
    if (files->count == 0 && !path_exists(request->old_path))
        return error_failure("there is no %s here; it takes two runs, or the names of two profiles",
                             request->old_path);
    return NULL;
}

static struct error *parse(const struct command *command, char **arguments,
                           struct selection *selection, struct request *request)
{
    const char *by = NULL;
    const char *format = NULL;
    const char *limit = NULL;
    const struct option_rule rules[] = {{"by", .text = &by},
                                        {"format", .text = &format},
                                        {"limit", 'n', .text = &limit},
                                        {"fail-over", .text = &request->fail_over},
                                        {"output", 'o', .text = &request->page_path},
                                        {"no-source", .flag = &selection->omits_code},
                                        {"in-r", .flag = &request->screen.speaks_r},
                                        {0}};
    struct operands files;
    enum grouping grouping = BY_FUNCTION;
    struct error *error = options_parse(command, arguments, rules, selection, &files);
    if (!error)
        error = option_choice("--by", by, grouping_names, BY_LINE + 1, &grouping);
    if (!error)
        error = option_format(format, &request->format);
    if (!error)
        error = option_integer("--limit", limit, 0, INT32_MAX, &request->limit);
    if (!error)
        error = option_percent("--fail-over", request->fail_over, LARGEST_PERCENT,
                               &request->allowed_growth);
    if (!error && request->page_path &&
        strcasecmp(FIRST_OF(strrchr(request->page_path, '.'), ""), ".html") != 0)
        error =
            error_usage("-o writes a page, and must end in .html; %s does not", request->page_path);
    request->parts = grouping == BY_LINE ? DIFF_LINES : DIFF_FUNCTIONS;
    request->parts |= !by && request->format == FORMAT_TEXT ? DIFF_LINES : 0;
    return error ? error : find_files(request, &files);
}

static struct error *write_page(const struct request *request, const struct diff *diff)
{
    struct text template = {0};
    struct text screen = {0};
    struct quoted_files quoted = {0};
    struct error *error = viewer_read_template(&template);
    if (!error) {
        struct html_request page_request = request->screen;
        page_request.template = text_string(&template);
        page_request.quoted = &quoted;
        html_write_diff(&screen, &page_request, diff);
        error = destination_write(request->page_path, &screen);
    }
    if (!error)
        reading_tell_quoted(&quoted, request->screen.speaks_r);
    quoted_files_deinit(&quoted);
    text_deinit(&screen);
    text_deinit(&template);
    return error;
}

static struct error *compare(const struct request *request, const struct call_tree *before,
                             const struct call_tree *after)
{
    struct diff diff;
    diff_init(&diff, before, after);
    struct error *error = request->page_path ? write_page(request, &diff) : NULL;
    struct terminal_text screen = terminal_screen(stdout, TERMINAL_PIPE_WIDTH);
    if (request->format == FORMAT_TEXT)
        diff_write_text(&screen, &diff, request->parts, request->limit);
    else
        diff_write_data(&screen.text, &diff, request->parts,
                        request->format == FORMAT_JSON ? DATA_JSON : DATA_TSV);
    terminal_show(error ? NULL : stdout, &screen);
    fflush(stdout);
    diff_deinit(&diff);
    double growth = (double)after->total.amount / (double)MAX(before->total.amount, 1) - 1;
    if (error || !request->fail_over || growth <= request->allowed_growth)
        return error;
    return error_create(ERROR_REGRESSION, "the total grew by %.1f%%, and --fail-over allows %g%%",
                        100 * growth, 100 * request->allowed_growth);
}

static struct error *execute(const struct command *command, char **arguments)
{
    struct request request = {.limit = DEFAULT_LIMIT};
    struct reading readings[2] = {0};
    struct error *error = parse(command, arguments, &readings[BEFORE].selection, &request);
    readings[AFTER].selection = readings[BEFORE].selection;
    for (int side = BEFORE; side <= AFTER && !error; side++) {
        readings[side].path = request.paths[side];
        error = reading_open(&readings[side], TREE_LINES);
    }
    if (!error)
        error = compare(&request, readings[BEFORE].tree, readings[AFTER].tree);
    readings[AFTER].selection = (struct selection){0};
    reading_close(&readings[AFTER]);
    reading_close(&readings[BEFORE]);
    free(request.old_path);
    return error;
}

const struct command diff_command = {
    "diff",
    "show what got faster or slower",
    "Usage: mixprof diff [BEFORE AFTER] [OPTIONS] [SELECTION]\n"
    "\n"
    "Lists the functions and lines whose time and share both changed by more than\n"
    "their error. With no files, it compares the last two runs: profile.old.mixprof\n"
    "and profile.mixprof.\n"
    "\n"
    "Options:\n"
    "  --by WHAT         function or line; text shows both by default\n"
    "  --format FORMAT   text (the default), or tsv or json, which have every row\n"
    "  --fail-over P     exit with status 3 if the total grew by over P percent\n"
    "  -n, --limit N     rows to show in text (12), or 0 for all\n"
    "  -o, --output OUT  also write a page, with a differential flame graph\n"
    "  --no-source       leave all code out of that page\n"
    "\n"
    "Examples:\n"
    "  mixprof diff --mine -o changes.html\n"
    "  mixprof diff main.mixprof branch.mixprof --fail-over 10\n",
    execute,
    .takes_selection = true,
};
