/* What `mixprof doctor` finds out on Linux. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "backend/exam.h"
#include "backend/linux/launch/environment.h"
#include "backend/linux/launch/rate.h"
#include "backend/linux/process/access.h"
#include "backend/linux/process/proc.h"
#include "backend/linux/process/ptrace_stop.h"
#include "backend/linux/wire/channel.h"
#include "sampler/remote_memory.h"

enum { ANSWER_LIMIT = 4096 };

#define WITHIN_A_MINUTE "timeout --foreground 60 "

static void check_agent(struct exam *exam)
{
    char *folder = NULL;
    struct error *error = environment_find_support(&folder);
    if (error)
        exam_say(exam, VERDICT_BAD, "Nothing can be recorded: %s.", error->message);
    else
        exam_say(exam, VERDICT_GOOD, "mixprof's library is in %s.", folder);
    error_destroy(error);
    free(folder);
}

/* The first line that R prints for `command`, which is a constant. */
static const char *ask_r(struct exam *exam, const char *command)
{
    char line[ANSWER_LIMIT] = "";
    FILE *answer = popen(command, "re"); /* NOLINT(cert-env33-c) */
    if (answer && !fgets(line, sizeof line, answer))
        line[0] = '\0';
    if (answer)
        pclose(answer);
    return arena_copy(&exam->scratch, line, strcspn(line, "\n"));
}

static void check_compiler_flags(struct exam *exam)
{
    const char *flags = ask_r(exam, WITHIN_A_MINUTE "R CMD config CXXFLAGS 2>/dev/null");
    if (!flags[0])
        return;
    bool has_lines = false;
    for (char *rest = arena_string(&exam->scratch, flags), *flag; (flag = strsep(&rest, " "));)
        if (string_starts_with(flag, "-g"))
            has_lines = !string_equals(flag, "-g0");
    if (has_lines)
        exam_say(
            exam, VERDICT_GOOD,
            "Code that you compile has source lines. Binary packages often have none: install one "
            "from source to see its lines.");
    else
        exam_say(
            exam, VERDICT_LIMITED,
            "Code that you compile has names but no source lines. For lines, put `CXXFLAGS += -g` "
            "in "
            "~/.R/Makevars, and likewise for CFLAGS, CXX17FLAGS and FFLAGS.");
}

static void check_r(struct exam *exam)
{
    const char *home = ask_r(exam, WITHIN_A_MINUTE "R RHOME 2>/dev/null | tail -n 1");
    if (!home[0]) {
        exam_say(exam, VERDICT_BAD, "There is no R on PATH. Install R 4.0 or later.");
        return;
    }
    const char *library = arena_format(&exam->scratch, "%s/lib/libR.so", home);
    if (access(library, F_OK) != 0)
        library = arena_format(&exam->scratch, "%s/bin/exec/R", home);
    exam_check_r(exam, home, library);
    check_compiler_flags(exam);
}

static void check_timer(struct exam *exam)
{
    if (tick_measure_hz() != 0)
        return;
    if (errno == ETIME)
        exam_say(exam, VERDICT_BAD, "Nothing can be sampled: timers on CPU time do not fire here.");
    else
        exam_say(exam, VERDICT_BAD, "Nothing can be sampled: the system refuses a timer (%s).%s",
                 strerror(errno), errno == EAGAIN ? " Raise `ulimit -i`." : "");
}

static void check_rate(struct exam *exam)
{
    struct rate_plan plan = rate_plan_create(RATE_LIMIT_HZ);
    if (!plan.limit)
        exam_say(exam, VERDICT_GOOD, "Perf events work: up to %d Hz. The kernel's tick is %u Hz.",
                 RATE_LIMIT_HZ, tick_hz());
    else if (plan.perf == PERF_USED)
        exam_say(exam, VERDICT_LIMITED, "Perf events work, but below %d Hz: %s.", RATE_LIMIT_HZ,
                 plan.limit);
    else
        exam_say(
            exam, VERDICT_LIMITED,
            "Sampling is at the kernel's tick, %u Hz, because %s. That is enough for a job of a "
            "second or more. For a higher rate, an administrator can run `sysctl "
            "kernel.perf_event_paranoid=2`; a container also needs `--cap-add PERFMON`.",
            tick_hz(), plan.limit);
    rate_plan_deinit(&plan);
}

static void check_waiting(struct exam *exam)
{
    long scope = access_yama_scope();
    struct remote_memory self = {proc_target(getpid())};
    struct memory memory = remote_memory_source(&self);
    memory_word(&memory, (uintptr_t)&scope);
    if (!proc_has_thread_times())
        exam_say(exam, VERDICT_LIMITED,
                 "Waiting is not measured: this kernel has no /proc/PID/schedstat.");
    else if (self.is_forbidden)
        exam_say(exam, VERDICT_LIMITED,
                 "Waiting time has no stacks, because process_vm_readv is forbidden. "
                 "A container needs `--cap-add SYS_PTRACE`.");
    else if (scope > YAMA_ADMIN_ONLY || (scope == YAMA_ADMIN_ONLY && geteuid() != 0))
        exam_say(exam, VERDICT_LIMITED,
                 "Waiting time has no stacks, because kernel.yama.ptrace_scope is %ld. "
                 "It takes 0 or 1, which an administrator can set.",
                 scope);
    else
        exam_say(exam, VERDICT_GOOD, "Waiting time is recorded with its stacks.");
    remote_memory_deinit(&self);
}

static void check_attaching(struct exam *exam)
{
    long scope = access_yama_scope();
    if (!access_may_trace_own())
        exam_say(exam, VERDICT_LIMITED, "`attach` and `dump` do not work: %s.",
                 scope >= YAMA_ADMIN_ONLY
                     ? "kernel.yama.ptrace_scope is above 1"
                     : "tracing is forbidden. A container needs `--cap-add SYS_PTRACE`");
    else if (scope == YAMA_DESCENDANTS_ONLY && geteuid() != 0)
        exam_say(
            exam, VERDICT_LIMITED,
            "`attach` and `dump` need the process's consent, because kernel.yama.ptrace_scope is "
            "1. "
            "Put `mixprof::allow_attach()` in your .Rprofile.");
    else if (ptrace_stop_has_old_kernel())
        exam_say(
            exam, VERDICT_LIMITED,
            "`attach` and `dump` work, but on a kernel before 4.7 the process may lose a signal if "
            "mixprof is killed meanwhile.");
    else
        exam_say(exam, VERDICT_GOOD, "`attach` and `dump` can look into your processes.");
}

static void check_folder(struct exam *exam)
{
    char path[] = ".mixprof-doctor-XXXXXX";
    int fd = mkstemp(path);
    if (fd < 0) {
        exam_say(exam, VERDICT_LIMITED,
                 "No profile can be saved in this folder (%s): name another with -o.",
                 strerror(errno));
        return;
    }
    if (file_lacks_locks(path))
        exam_say(
            exam, VERDICT_LIMITED,
            "This folder's file system has no locks. Profiles work, but reading one that is still "
            "being recorded may need a second try.");
    close(fd);
    unlink(path);
}

static void check_containers(struct exam *exam)
{
    struct settings settings = {.socket_id = clock_now()};
    int listener = channel_listen(&settings, CHANNEL_FILE);
    if (listener >= 0)
        channel_close(&settings, CHANNEL_FILE, listener);
    else
        exam_say(
            exam, VERDICT_LIMITED,
            "An R in a container with a network of its own cannot be recorded from outside: no "
            "socket can be made in /tmp (%s).",
            strerror(errno));
}

void backend_check(void (*report)(void *state, enum verdict verdict, const char *text), void *state)
{
    struct exam exam = {report, state};
    check_agent(&exam);
    check_r(&exam);
    check_timer(&exam);
    check_rate(&exam);
    check_waiting(&exam);
    check_attaching(&exam);
    exam_check_debug_information(&exam);
    check_folder(&exam);
    check_containers(&exam);
    arena_deinit(&exam.scratch);
}
