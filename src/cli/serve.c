/* The recorder that an agent starts for its own process: see agent/control.c. */
#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/recording.h"
#include "wire/channel.h"

/* The parent's sockets and pipes must not stay open for as long as this runs. */
static void close_inherited(void)
{
    DIR *descriptors = opendir("/proc/self/fd");
    for (struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != dirfd(descriptors))
            close(fd);
    }
    if (descriptors)
        closedir(descriptors);
}

static void send_variables(void)
{
    static const char *const names[] = {SETTINGS_VARIABLE, "LD_PRELOAD", "LD_LIBRARY_PATH"};
    putchar('=');
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (getenv(names[i]))
            printf("%s=%s%c", names[i], getenv(names[i]), '\0');
    fflush(stdout);
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static struct error *execute(const struct command *command, char **arguments)
{
    struct recording recording = {"", .on_ready = send_variables};
    struct recording_texts texts = {0};
    bool is_for_windows = false;
    const struct option_rule rules[] = {RECORDING_RULES(recording, texts),
                                        {"title", .text = &recording.title},
                                        {"windows", .flag = &is_for_windows},
                                        {0}};
    struct recording_result result = {0};
    struct error *error = options_parse(command, arguments, rules, NULL, &(struct operands){0});
    if (!error)
        error = recording_finish(&recording, &texts);
    recording.output = is_for_windows ? NULL : recording.output;
    close_inherited();
    if (!error)
        error = recorder_run(&recording, &result);
    vector_deinit(&recording.counted);
    if (!error || result.has_run)
        return error;
    fputs(error->message, stdout);
    error_destroy(error);
    return NULL;
}

const struct command serve_command = {
    "serve",
    NULL,
    "The R package or libprofiler.so starts this, to record the process that it is in.\n",
    execute,
};
