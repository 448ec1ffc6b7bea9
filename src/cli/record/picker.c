#include "cli/record/picker.h"

#include <inttypes.h>
#include <unistd.h>

#include "backend/backend.h"
#include "base/clock.h"
#include "cli/terminal.h"

enum { ANSWER_LIMIT = 64, MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

#define MEASURING_NS (200 * NS_PER_MS)

static const char *format_age(struct terminal_text *screen, uint64_t ns)
{
    uint64_t seconds = ns / NS_PER_SECOND;
    if (seconds >= DAY)
        return arena_format(&screen->scratch, "%" PRIu64 " d %" PRIu64 " h", seconds / DAY,
                            seconds % DAY / HOUR);
    if (seconds >= HOUR)
        return arena_format(&screen->scratch, "%" PRIu64 " h %" PRIu64 " min", seconds / HOUR,
                            seconds % HOUR / MINUTE);
    return seconds >= MINUTE ? arena_format(&screen->scratch, "%" PRIu64 " min", seconds / MINUTE)
                             : arena_format(&screen->scratch, "%" PRIu64 " s", seconds);
}

static void list(FILE *stream, const pid_vector *pids)
{
    uint64_t *used_ns = heap_array(pids->count, sizeof *used_ns);
    uint64_t start = clock_now();
    for (size_t i = 0; i < pids->count; i++) {
        struct process_description process = backend_describe_process(pids->items[i]);
        used_ns[i] = process.cpu_ns;
        free(process.command);
    }
    clock_sleep(MEASURING_NS);
    double elapsed_ns = (double)(clock_now() - start);

    struct terminal_text screen = terminal_screen(stream, TERMINAL_PIPE_WIDTH);
    struct grid grid = {"rrrrs", ""};
    GRID_ROW(&grid, "", "PID", "age", "CPU", "command");
    for (size_t i = 0; i < pids->count; i++) {
        struct process_description process = backend_describe_process(pids->items[i]);
        uint64_t now_ns = MAX(process.cpu_ns, used_ns[i]);
        GRID_ROW(&grid, stream == stderr ? arena_format(&screen.scratch, "%zu)", i + 1) : "",
                 arena_format(&screen.scratch, "%d", pids->items[i]),
                 format_age(&screen, process.age_ns),
                 arena_format(&screen.scratch, "%.0f%%",
                              100 * (double)(now_ns - used_ns[i]) / elapsed_ns),
                 arena_string(&screen.scratch, process.command));
        free(process.command);
    }
    print_grid(&screen, &grid);
    terminal_show(stream, &screen);
    fflush(stream);
    free(used_ns);
}

static struct error *ask(const pid_vector *pids, pid_t *pid)
{
    for (char answer[ANSWER_LIMIT];;) {
        fputs("Which one? ", stderr);
        if (!fgets(answer, sizeof answer, stdin) || answer[0] == '\n' || answer[0] == 'q')
            return error_failure("no process was chosen");
        long number = strtol(answer, NULL, 10);
        *pid = number >= 1 && (size_t)number <= pids->count ? pids->items[number - 1] : 0;
        vector_each (listed, pids)
            *pid = *pid == 0 && *listed == number ? *listed : *pid;
        if (*pid != 0)
            return NULL;
        fputs("Type a row's number or its PID, or just Enter to leave.\n", stderr);
    }
}

static struct error *offer(const struct command *command, pid_t *pid)
{
    pid_vector pids = {0};
    backend_list_processes(&pids);
    if (pids.count == 0)
        return error_failure("you have no R process running");
    bool can_ask = terminal_is_at(STDIN_FILENO) && terminal_is_at(STDERR_FILENO);
    list(can_ask ? stderr : stdout, &pids);
    struct error *error =
        can_ask ? ask(&pids, pid)
                : error_usage("name one, as in mixprof %s %d", command->name, pids.items[0]);
    vector_deinit(&pids);
    return error;
}

struct error *picker_choose(const struct command *command, const struct operands *operands,
                            pid_t *pid)
{
    if (operands->count == 0)
        return offer(command, pid);
    if (operands->count > 1)
        return error_usage("%s takes one process, but was given %s and %s", command->name,
                           operands->items[0], operands->items[1]);
    char *end;
    long long id = strtoll(operands->items[0], &end, 10);
    if (*end || id <= 0 || id > INT32_MAX)
        return error_usage("'%s' is not a process id; a bare mixprof %s lists them",
                           operands->items[0], command->name);
    return backend_find_process((pid_t)id, pid);
}
