#include "agent/control.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/output.h"
#include "agent/plugins.h"
#include "base/macros.h"

enum { REPLY_LIMIT = 1 << 16, VARIABLE_LIMIT = 4 };

static struct {
    pid_t owner;
    pid_t recorder;
    bool is_for_windows;
    /* The recorder's: why it cannot record, or "=" and the variables for this process's children,
     * each ended by a NUL. The environment points into it until the recording stops. */
    char reply[REPLY_LIMIT];
    struct variable {
        char *setting;
        char *before; /* NULL if it was not set */
    } variables[VARIABLE_LIMIT];
} session;

static const char *fail(const char *what, int cause)
{
    snprintf(session.reply, sizeof session.reply, "%s: %s", what, strerror(cause));
    return session.reply;
}

/* It has a session of its own, so that Ctrl-C interrupts R alone. Returns an errno. */
static int spawn_recorder(const struct control_request *request, int reply)
{
    char path[PATH_MAX];
    const char *arguments[CONTROL_OPTION_LIMIT + 3] = {path, "serve"};
    if (!plugins_find_file("../../bin/mixprof", path))
        return ENAMETOOLONG;
    memcpy(arguments + 2, request->options, sizeof request->options);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, reply, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int error = posix_spawn(&session.recorder, path, &actions, &attributes,
                            (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void read_reply(int fd)
{
    size_t size = 0;
    for (ssize_t part;
         (part = TEMP_FAILURE_RETRY(read(fd, session.reply + size, REPLY_LIMIT - 2 - size))) > 0;)
        size += (size_t)part;
    session.reply[size] = session.reply[size + 1] = '\0';
}

/* Someone else's handler for SIGCHLD may have taken the status, and then all is taken to be well.
 */
static bool await_recorder(void)
{
    int status = 0;
    (void)TEMP_FAILURE_RETRY(waitpid(session.recorder, &status, 0));
    return status == 0;
}

/* putenv, since setenv keeps every value for ever. */
static void export_variables(void)
{
    char *setting = session.reply + 1;
    for (size_t i = 0; i < VARIABLE_LIMIT && strchr(setting, '=');
         i++, setting += strlen(setting) + 1) {
        char *equals = strchr(setting, '=');
        *equals = '\0';
        const char *before = getenv(setting);
        *equals = '=';
        session.variables[i] = (struct variable){setting, before ? strdup(before) : NULL};
        putenv(setting);
    }
}

static void restore_variables(void)
{
    for (struct variable *variable = session.variables;
         variable < session.variables + VARIABLE_LIMIT && variable->setting; variable++) {
        char *name = strndup(variable->setting, strcspn(variable->setting, "="));
        const char *value = name ? getenv(name) : NULL;
        /* What the program has set meanwhile stays. */
        bool is_ours = value && string_equals(value, variable->setting + strlen(name) + 1);
        if (is_ours && variable->before)
            setenv(name, variable->before, true);
        else if (is_ours)
            unsetenv(name);
        free(name);
        free(variable->before);
        *variable = (struct variable){0};
    }
}

static bool is_started(void)
{
    return session.owner == getpid() && !session.is_for_windows;
}

static const char *start(const struct control_request *request)
{
    if (is_started())
        return "profiling has already started";
    if (syscall(SYS_gettid) != getpid() && !request->is_for_windows)
        return "R must be running on its process's main thread";
    if (agent_is_recorded())
        return "this process is already being profiled, by `mixprof run`, by the R that started it "
               "or through gperftools' interface";
    restore_variables(); /* a fork's child has its parent's */
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail("cannot start the recorder", errno);
    int error = spawn_recorder(request, ends[1]);
    close(ends[1]);
    read_reply(ends[0]);
    close(ends[0]);
    if (error != 0)
        return fail("cannot start the recorder", error);
    if (session.reply[0] != '=') {
        await_recorder();
        return session.reply[0] ? session.reply
                                : "the recorder did not start; install mixprof again";
    }
    export_variables();
    if (agent_begin(request->trimmed_frames, request->trimmed_later)) {
        session.owner = getpid();
        session.is_for_windows = request->is_for_windows;
        return NULL;
    }
    error = errno;
    restore_variables();
    kill(session.recorder, SIGTERM);
    await_recorder();
    return fail("cannot make a buffer for the samples", error);
}

static const char *stop(void)
{
    if (session.owner != getpid())
        return "profiling has not started";
    session.owner = 0;
    agent_end();
    restore_variables();
    kill(session.recorder, SIGTERM);
    return await_recorder() ? NULL : "the recorder could not write the whole profile";
}

static bool find_recorder(struct settings *settings)
{
    agent_start();
    *settings = agent.settings;
    return agent_is_recorded();
}

static uint64_t sampled_ns(void)
{
    return agent.is_sampling ? agent.ring.header->sampled_ns : 0;
}

static void set_filter(const struct sample_filter *filter)
{
    agent.filter = filter;
    if (filter && agent.is_sampling)
        output_note("The program's filter_in_thread chose which samples were kept.");
    if (!filter)
        agent_await_quiet();
}

EXPORTED const struct control mixprof_agent_control = {start,         stop,       is_started,
                                                       find_recorder, sampled_ns, set_filter};
