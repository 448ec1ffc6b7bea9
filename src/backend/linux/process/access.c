#include "backend/linux/process/access.h"

#include <errno.h>
#include <linux/capability.h>
#include <pwd.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/linux/process/ptrace_stop.h"
#include "os/os.h"
#include "os/posix/clock.h"

/* Another mixprof traces the process for moments at a time. */
enum { TRIES = 10 };

#define REFUSED "cannot look into process %d: "

struct error *access_explain(const struct access_facts *facts)
{
    const struct proc_status *target = &facts->target;
    pid_t pid = target->process;
    if (target->tracer != 0)
        return error_failure(REFUSED "a debugger or tracer is attached to it already (%s, process "
                                     "%d); detach that first",
                             pid, facts->tracer_name, target->tracer);
    if (facts->yama_scope >= YAMA_NOBODY)
        return error_failure(REFUSED "Yama forbids all tracing until the next boot "
                                     "(kernel.yama.ptrace_scope is 3); start the job with mixprof "
                                     "run, or use mixprof::mixprof() inside it",
                             pid);
    if (!facts->may_trace_all && target->user != facts->user) {
        const struct passwd *owner = getpwuid(target->user);
        return error_failure(REFUSED "it belongs to another user; run mixprof as that one, as with "
                                     "sudo -u '%s%.*u'",
                             pid, owner ? owner->pw_name : "#", !owner, owner ? 0 : target->user);
    }
    if (!facts->may_trace_all && facts->yama_scope == YAMA_ADMIN_ONLY)
        return error_failure(REFUSED "Yama lets only root trace (kernel.yama.ptrace_scope is 2); "
                                     "use sudo, or start the job with mixprof run",
                             pid);
    if (!facts->may_trace_all && target->is_guarded)
        return error_failure(REFUSED "it has changed its user, or has made itself undumpable; "
                                     "use sudo, or mixprof::mixprof() inside it",
                             pid);
    if (!facts->may_trace_all && facts->may_trace_own && facts->yama_scope == YAMA_DESCENDANTS_ONLY)
        return error_failure(REFUSED
                             "Yama lets a process be traced only if it agrees "
                             "(kernel.yama.ptrace_scope is 1); call mixprof::allow_attach() "
                             "in it, or in its .Rprofile, or use sudo",
                             pid);
    return error_failure(REFUSED "a container or a security policy forbids tracing; start the "
                                 "container with --cap-add SYS_PTRACE, or the job with mixprof run",
                         pid);
}

/* The kernel checks the right before the address, which is one that nobody has. */
static bool may_trace(pid_t pid)
{
    char byte;
    return (process_vm_readv(pid, &(struct iovec){&byte, 1}, 1, &(struct iovec){NULL, 1}, 1, 0) >=
                0 ||
            errno == EFAULT) &&
           ptrace_stop_probe(pid) == 0;
}

bool access_may_trace_own(void)
{
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    pid_t child = fork();
    close(ends[child == 0]);
    if (child == 0)
        _Exit(read(ends[0], &(char){0}, 1) < 0);
    bool may = child > 0 && may_trace(child);
    close(ends[1]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return may;
}

long access_yama_scope(void)
{
    long scope = 0;
    file_read_number("/proc/sys/kernel/yama/ptrace_scope", &scope);
    return scope;
}

static bool has_tracing_capability(void)
{
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3}, sets);
    return sets[CAP_TO_INDEX(CAP_SYS_PTRACE)].effective & CAP_TO_MASK(CAP_SYS_PTRACE);
}

struct error *access_check(pid_t pid)
{
    for (int i = 0; i < TRIES; i++) {
        if (may_trace(pid))
            return NULL;
        struct timespec pause = clock_timespec(NS_PER_MS);
        nanosleep(&pause, NULL);
    }
    struct access_facts facts = {.user = geteuid(),
                                 .may_trace_all = has_tracing_capability(),
                                 .yama_scope = access_yama_scope(),
                                 .may_trace_own = access_may_trace_own()};
    if (!proc_status(pid, &facts.target) || facts.target.state == 'Z')
        return error_failure("process %d has ended", pid);
    struct proc_status tracer;
    proc_status(facts.target.tracer, &tracer);
    memcpy(facts.tracer_name, tracer.name, sizeof tracer.name);
    facts.target.tracer = tracer.process;
    return access_explain(&facts);
}
