/* The recorder that R starts for itself (see backend/windows/guest/control.c), and every recorder's
 * guard (see backend/windows/guard.h). Neither has a console. */
#include <unistd.h>

#include "backend/windows/guard.h"
#include "backend/windows/shared.h"
#include "cli/record/recording.h"

static struct shared_control *control;
static HANDLE answer;

static void tell_of_start(void)
{
    SetEvent(answer);
}

static void tell_nothing(const struct saved_profile *saved, const struct error *error)
{
    (void)saved;
    (void)error;
}

static void tell_where(const struct saved_profile *saved, const struct error *error)
{
    if (!error)
        snprintf(control->problem, sizeof control->problem,
                 "R ended while it was being profiled; the profile is in %s", saved->output.path);
}

static struct error *record(const struct command *command, char **arguments, pid_t owner)
{
    struct recording recording = {"", .owner = owner, .on_ready = tell_of_start};
    struct recording_texts texts = {0};
    bool tells_where = false;
    const struct option_rule rules[] = {RECORDING_RULES(recording, texts),
                                        {"title", .text = &recording.title},
                                        {"tell-where", .flag = &tells_where},
                                        {0}};
    struct recording_result result = {.saved.output.file = -1};
    struct error *error =
        FIRST_OF(options_parse(command, arguments, rules, NULL, &(struct operands){0}),
                 recording_finish(&recording, &texts));
    struct text title = {0};
    recording_append_code(&title, FIRST_OF(recording.title, ""));
    recording.title = text_string(&title);
    recording.on_orphaned = tells_where ? tell_where : tell_nothing;
    error = FIRST_OF(error, backend_record(&recording, &result));
    if (result.saved.output.file >= 0)
        close(result.saved.output.file);
    snprintf(control->path, sizeof control->path, "%s", FIRST_OF(result.saved.output.path, ""));
    text_deinit(&title);
    vector_deinit(&recording.counted);
    free(result.saved.output.path);
    return error;
}

static struct error *serve(const struct command *command, DWORD owner)
{
    struct shared_block *block = shared_block_open(owner).bytes;
    answer = shared_event_open(SHARED_ANSWER, owner);
    if (!block || !answer)
        return error_failure("cannot share memory with process %lu", owner);
    control = &block->control;
    struct arena arena = {0};
    string_vector arguments = {0};
    vector_push(&arguments, command->name);
    for (const char *option = control->options; option[0]; option += strlen(option) + 1)
        vector_push(&arguments, arena_string(&arena, option));
    vector_push(&arguments, NULL);
    struct error *error = record(command, (char **)arguments.items, owner);
    if (error)
        snprintf(control->problem, sizeof control->problem, "%s", error->message);
    SetEvent(answer);
    vector_deinit(&arguments);
    arena_deinit(&arena);
    return error;
}

static struct error *execute(const struct command *command, char **arguments)
{
    DWORD pid = arguments[1] && arguments[2] ? strtoul(arguments[2], NULL, 10) : 0;
    if (pid != 0 && string_equals(arguments[1], "--guard"))
        return guard_watch(pid);
    if (pid != 0 && string_equals(arguments[1], "--owner"))
        return serve(command, pid);
    return error_usage("serve is for mixprof's own use");
}

const struct command serve_command = {
    "serve",
    NULL,
    "The R package starts this to record the process that it is in, and a recorder as its guard.\n",
    execute,
};
