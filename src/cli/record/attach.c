#include <unistd.h>

#include "backend/backend.h"
#include "base/rates.h"
#include "cli/record/picker.h"
#include "cli/record/recording.h"
#include "cli/terminal.h"
#include "profile/output.h"
#include "report/rows.h"

static void announce(pid_t pid)
{
    char *command = backend_describe_process(pid).command;
    terminal_remark("recording process %d (%s); Ctrl-C ends it", (int)pid, command);
    free(command);
}

static void show_hottest(const struct call_tree *tree)
{
    struct terminal_text screen = terminal_screen(stderr, TERMINAL_DEFAULT_WIDTH);
    struct rows rows;
    rows_init(&rows, tree, BY_FUNCTION, ORDER_SELF);
    const char *hottest = "it is waiting";
    if (rows.list.count > 0)
        hottest = arena_format(
            &screen.scratch, "hottest: %s (%s)", rows.list.items[0].name,
            format_percent(&screen, rows.list.items[0].self.amount, tree->total.amount, 0));
    struct text line = {0};
    text_append_printable(&line, arena_format(&screen.scratch, "%.0f s, %s; %s",
                                              (double)tree->profile->runs[1].elapsed_ns / 1e9,
                                              format_count(&screen, tree->total.samples, "sample"),
                                              hottest));
    text_append_fitted(&screen.text, text_string(&line), screen.width - 1);
    terminal_progress("%s", text_string(&screen.text));
    text_deinit(&line);
    rows_deinit(&rows);
    terminal_text_deinit(&screen);
}

static void show_progress(const struct profile *profile)
{
    struct sample_totals totals;
    struct selection all = {0};
    struct error *error = sample_totals_init(&totals, profile, &all);
    if (!error) {
        struct call_tree *tree = call_tree_create(&totals, TREE_FUNCTIONS);
        show_hottest(tree);
        call_tree_destroy(tree);
    }
    error_destroy(error);
    sample_totals_deinit(&totals);
}

static struct error *execute(const struct command *command, char **arguments)
{
    const char *output = PROFILE_DEFAULT_PATH;
    const char *duration = NULL;
    const char *rate = NULL;
    bool is_quiet = false;
    const struct option_rule rules[] = {
        {"output", 'o', .text = &output},
        {"duration", 'd', .text = &duration},
        {"rate", .text = &rate},
        {"quiet", 'q', &is_quiet},
        {0},
    };
    struct attachment_plan plan = {.rate_hz = ATTACH_DEFAULT_HZ};
    struct operands operands;
    struct error *error =
        FIRST_OF(options_parse(command, arguments, rules, NULL, &operands),
                 option_integer("--rate", rate, 1, ATTACH_LIMIT_HZ, &plan.rate_hz),
                 option_seconds("--duration", duration, &plan.duration_ns));
    if (!error && duration && plan.duration_ns == 0)
        return error_usage("--duration must be more than 0");
    if (error || (error = picker_choose(command, &operands, &plan.pid)))
        return error;

    char *path = output_expand(output);
    plan.output = path;
    plan.on_start = is_quiet ? NULL : announce;
    plan.on_progress = is_quiet || !terminal_shows_progress() ? NULL : show_progress;
    plan.on_remark = recording_remark;
    plan.on_finishing = recording_show_finishing;
    struct saved_profile saved = {.output.file = -1};
    error = backend_attach(&plan, &saved);
    struct error *unreadable = recording_summarise(&saved, is_quiet ? NULL : stdout);
    error_destroy(error ? unreadable : NULL);
    error = FIRST_OF(error, unreadable);
    close(saved.output.file);
    free(saved.output.path);
    free(path);
    return error;
}

const struct command attach_command = {
    "attach",
    "record an R process that is already running",
    "Usage: mixprof attach [PID] [OPTIONS]\n"
    "\n"
    "Records every thread's CPU and waiting time until Ctrl-C or the process's end,\n"
    "and prints the summary. The process goes on as before. PID may be that of a\n"
    "script that started R. Without one, it lists your R processes to pick from.\n"
    "\n"
    "Options:\n"
    "  -d, --duration S   stop after this many seconds\n"
    "  -o, --output FILE  where to save it (profile.mixprof), as for run\n"
    "  --rate HZ          looks a second, up to 1000; by default 100\n"
    "  -q, --quiet        print nothing but what was lost\n"
    "\n"
    "Examples:\n"
    "  mixprof attach\n"
    "  mixprof attach 4711 --duration 30\n",
    execute,
};
