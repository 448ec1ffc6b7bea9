#include "backend/control.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/linux/agent/agent.h"
#include "backend/linux/agent/output.h"
#include "backend/linux/agent/plugins.h"
#include "backend/linux/wire/patience.h"
#include "base/macros.h"
#include "os/posix/clock.h"

enum { REPLY_LIMIT = 1 << 16, VARIABLE_LIMIT = 4 };

static struct {
    _Atomic pid_t owner;
    struct stop_reply outcome;
    bool is_for_slices;
    const volatile int
        *is_interrupted; /* R's flag for a Ctrl-C that it has yet to act on, or NULL */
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
static int spawn_recorder(const struct control_request *request, int reply, pid_t *child)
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
    int error = posix_spawn(child, path, &actions, &attributes, (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void read_reply(int fd)
{
    size_t size = 0;
    struct patience patience = {.limit_ns = CHANNEL_WAIT_LONG * NS_PER_SECOND};
    for (ssize_t part = 1; part > 0; size += (size_t)MAX(part, 0)) {
        while (poll(&(struct pollfd){fd, POLLIN}, 1, PATIENCE_PAUSE_MS) != 1)
            if (!patience_remains(&patience))
                return;
        part = read(fd, session.reply + size, REPLY_LIMIT - 2 - size);
    }
    session.reply[size] = session.reply[size + 1] = '\0';
}

/* The child forks the recorder and ends, so that the program does not have it among its children.
 * Returns an errno. */
static int launch_recorder(const struct control_request *request)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    int adopts_orphans = 0;
    if (prctl(PR_GET_CHILD_SUBREAPER, &adopts_orphans) == 0 && adopts_orphans)
        prctl(PR_SET_CHILD_SUBREAPER, 0L);
    pid_t child;
    int error = spawn_recorder(request, ends[1], &child);
    close(ends[1]);
    session.reply[0] = '\0';
    read_reply(ends[0]);
    close(ends[0]);
    if (error == 0 && !session.reply[0] && waitpid(child, NULL, WNOHANG) == 0)
        kill(child, SIGKILL);
    if (error == 0)
        (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    if (adopts_orphans)
        prctl(PR_SET_CHILD_SUBREAPER, 1L);
    return error;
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

static bool ask_to_stop(enum message_type type)
{
    return channel_ask_to_stop(&agent.settings, type, session.is_interrupted, &session.outcome);
}

static bool is_started(void)
{
    return session.owner == getpid() && !session.is_for_slices;
}

static const char *start(const struct control_request *request)
{
    if (is_started())
        return "profiling has already started";
    if (syscall(SYS_gettid) != getpid() && !request->is_for_slices)
        return "R must be running on its process's main thread";
    if (agent_is_recorded())
        return "this process is already being profiled, by `mixprof run`, by the R that started it "
               "or through gperftools' interface";
    session.is_interrupted = dlsym(RTLD_DEFAULT, "R_interrupts_pending");
    dlerror();           /* the program must not see a failed lookup */
    restore_variables(); /* a fork's child has its parent's */
    int error = launch_recorder(request);
    if (error != 0)
        return fail("cannot start the recorder", error);
    if (session.reply[0] != '=')
        return session.reply[0] ? session.reply
                                : "the recorder did not start; install mixprof again";
    export_variables();
    if (agent_begin(request->trimmed_frames, request->trimmed_later)) {
        session.owner = getpid();
        session.is_for_slices = request->is_for_slices;
        return NULL;
    }
    error = errno;
    restore_variables();
    ask_to_stop(MESSAGE_STOP);
    return fail("cannot make a buffer for the samples", error);
}

static const char *stop(void)
{
    if (session.owner != getpid())
        return "profiling has not started";
    session.owner = 0;
    agent_end();
    restore_variables();
    if (ask_to_stop(MESSAGE_STOP))
        return session.outcome.problem[0] ? session.outcome.problem : NULL;
    session.outcome.path[0] = '\0';
    return errno == ETIMEDOUT ? "the recorder does not answer" : "the recorder has gone";
}

void control_save_at_exit(void)
{
    pid_t self = getpid();
    if (agent.hello.is_late && !session.is_for_slices &&
        atomic_compare_exchange_strong(&session.owner, &self, 0))
        ask_to_stop(MESSAGE_EXITING);
}

static const char *saved_path(void)
{
    return session.outcome.path;
}

static bool find_recorder(struct settings *settings)
{
    agent_start();
    if (settings)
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

EXPORTED const struct control mixprof_agent_control = {
    start, stop, is_started, find_recorder, sampled_ns, set_filter, saved_path};
