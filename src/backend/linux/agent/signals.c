/* Signal-safe, once signals_take_over has run. */
#include "backend/linux/agent/signals.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/linux/agent/actions.h"
#include "backend/linux/agent/agent.h"
#include "backend/linux/agent/faults.h"
#include "backend/linux/agent/sampler.h"
#include "base/macros.h"

#include "base/guest.h"

static const int shared_signals[] = {SAMPLE_SIGNAL, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT,
                                     /* Those that are sent to a whole process. */
                                     SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM,
                                     SIGCHLD, SIGCONT, SIGTSTP, SIGVTALRM, SIGPROF, SIGWINCH,
                                     SIGIO};

enum { FIRST_PROCESS_SIGNAL = 6 };

static __thread volatile bool is_sampling_here;
static __thread volatile bool is_holding;
static __thread volatile uint32_t
    put_off; /* a bit for each signal that is blocked until the release */

static struct sigaction displaced_actions[NSIG];

static int real_sigaction(int signal, const struct sigaction *action, struct sigaction *previous)
{
    return NEXT_FUNCTION(sigaction)(signal, action, previous);
}

/* A handler that was set behind the agent's back took the agent's for the one before it, and may
 * call that: for the same signal, from further down the stack. It then gets the one that it
 * displaced. */
static void run_handler(const struct sigaction *action, int signal, siginfo_t *info, void *context)
{
    static __thread const siginfo_t *running;
    static __thread int running_signal;
    static __thread uintptr_t running_frame;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (info == running && signal == running_signal && frame < running_frame) {
        action = &displaced_actions[signal];
        if (!action_has_handler(*action))
            return;
    } else {
        running = info;
        running_signal = signal;
        running_frame = frame;
    }
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(signal, info, context);
    else
        action->sa_handler(signal);
    running = NULL;
}

static void on_sample_signal(int signal, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    is_sampling_here = true;
    bool was_sample = sampler_handle(info, context);
    is_sampling_here = false;
    errno = saved_errno;
    struct sigaction action = was_sample ? (struct sigaction){0} : actions_take(signal);
    if (!action_has_handler(action))
        return;
    sigset_t mask;
    sigorset(&mask, &((ucontext_t *)context)->uc_sigmask, &action.sa_mask);
    sigaddset(&mask, signal);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    run_handler(&action, signal, info, context);
}

static void on_fatal_signal(int signal, siginfo_t *info, void *context)
{
    bool is_fault = info->si_code > 0; /* from the kernel, and not from kill or raise */
    if (is_fault) {
        faults_escape();
        signals_release(); /* R jumps out of a hook in which its stack overflows */
    }
    struct sigaction action = actions_take(signal);
    if (action_has_handler(action)) {
        run_handler(&action, signal, info, context);
    } else if (is_fault || action.sa_handler == SIG_DFL) {
        int saved_errno = errno;
        if (agent.pid == getpid())
            sampler_record_crash(signal, context);
        control_save_at_exit();
        real_sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        /* A fault happens again on return, with its own address for a core dump. */
        if (!is_fault)
            raise(signal);
        errno = saved_errno;
    }
}

static bool is_for_process(int signal)
{
    for (size_t i = FIRST_PROCESS_SIGNAL; i < COUNT_OF(shared_signals); i++)
        if (signal == shared_signals[i])
            return true;
    return false;
}

static sigset_t mask_for_samples(void)
{
    sigset_t mask;
    sigfillset(&mask);
    sigdelset(&mask, SIGSEGV);
    sigdelset(&mask, SIGBUS);
    for (size_t i = FIRST_PROCESS_SIGNAL; i < COUNT_OF(shared_signals); i++)
        sigdelset(&mask, shared_signals[i]);
    return mask;
}

bool signals_hold(void)
{
    if (is_holding)
        return false;
    is_holding = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

bool signals_are_held(void)
{
    return is_holding;
}

void signals_release(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    is_holding = false;
    if (put_off == 0)
        return;
    sigset_t waiting;
    sigemptyset(&waiting);
    for (; put_off != 0; put_off &= put_off - 1)
        sigaddset(&waiting, __builtin_ctz(put_off));
    pthread_sigmask(SIG_UNBLOCK, &waiting, NULL);
}

static int install(int signal);

/* During a sample it is sent again, to this thread, and stays blocked until the sample is over. The
 * kernel may still pass over a thread that has a sample pending, which R's interrupt cannot bear.
 */
static void on_process_signal(int signal, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    pid_t tid = (pid_t)syscall(SYS_gettid);
    bool is_astray = signal == SIGINT && agent.r && tid != getpid() && info->si_code != SI_TKILL;
    struct registers registers;
    registers_from_context(&registers, context);
    bool is_entering_sample = registers.value[REGISTER_PC] == (uintptr_t)on_sample_signal;
    if (is_sampling_here || is_entering_sample || is_holding || is_astray) {
        put_off |= is_holding && !is_astray ? 1U << signal : 0;
        sigset_t own;
        sigemptyset(&own);
        sigaddset(&own, signal);
        pthread_sigmask(SIG_BLOCK, &own, NULL);
        if (is_astray)
            syscall(SYS_tgkill, getpid(), getpid(), signal);
        else if (sigaddset(&((ucontext_t *)context)->uc_sigmask, signal) == 0)
            syscall(SYS_rt_tgsigqueueinfo, getpid(), tid, signal, info);
        errno = saved_errno;
        return;
    }
    struct sigaction action = actions_take(signal);
    if (action.sa_flags & SA_RESETHAND)
        install(signal);
    errno = saved_errno;
    if (action_has_handler(action))
        run_handler(&action, signal, info, context);
    else if (install(signal) == 0)
        raise(signal); /* it came as the program was giving up its handler */
}

/* What the kernel is to do, for the program to get what it has asked for. */
static struct sigaction wrap(int signal, const struct sigaction *program)
{
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    if (signal == SAMPLE_SIGNAL) {
        action.sa_sigaction = on_sample_signal;
        action.sa_mask = mask_for_samples();
    } else if (action_has_handler(*program)) {
        action.sa_sigaction = is_for_process(signal) ? on_process_signal : on_fatal_signal;
        action.sa_mask = program->sa_mask;
        action.sa_flags = (program->sa_flags | SA_SIGINFO) & (int)~SA_RESETHAND;
    } else if (is_for_process(signal) ||
               (program->sa_handler == SIG_IGN && signal != SIGSEGV && signal != SIGBUS)) {
        action = *program; /* so that it stays ignored across exec */
    }
    return action;
}

/* Another thread may set an action meanwhile, and the kernel must end up with the newest. */
static int install(int signal)
{
    for (;;) {
        struct program_action program = actions_get(signal);
        struct sigaction action = wrap(signal, &program.action);
        int result = real_sigaction(signal, &action, NULL);
        if (result != 0 || actions_get(signal).version == program.version)
            return result;
    }
}

static bool is_own(const struct sigaction *action)
{
    return action->sa_sigaction == on_sample_signal || action->sa_sigaction == on_fatal_signal ||
           action->sa_sigaction == on_process_signal;
}

/* A later recording finds the agent's own handlers in place, unless one was set behind its back. */
void signals_take_over(void)
{
    for (size_t i = 0; i < COUNT_OF(shared_signals); i++) {
        struct sigaction found;
        real_sigaction(shared_signals[i], NULL, &found);
        if (!is_own(&found))
            displaced_actions[shared_signals[i]] = actions_set(shared_signals[i], found);
        install(shared_signals[i]);
    }
    agent.owns_signals = true;
}

static void mask_samples(int how, sigset_t *previous)
{
    sigset_t samples;
    sigemptyset(&samples);
    sigaddset(&samples, SAMPLE_SIGNAL);
    pthread_sigmask(how, &samples, previous);
}

void signals_block_samples(sigset_t *previous)
{
    mask_samples(SIG_BLOCK, previous);
}

void signals_allow_samples(void)
{
    mask_samples(SIG_UNBLOCK, NULL);
}

static bool is_shared(int signal)
{
    for (size_t i = 0; agent.owns_signals && i < COUNT_OF(shared_signals); i++)
        if (signal == shared_signals[i])
            return agent.pid == getpid();
    return false;
}

EXPORTED int sigaction(int signal, const struct sigaction *action, struct sigaction *previous)
{
    if (!is_shared(signal))
        return real_sigaction(signal, action, previous);
    struct sigaction before =
        action && !is_own(action) ? actions_set(signal, *action) : actions_get(signal).action;
    if (previous)
        *previous = before;
    return action ? install(signal) : 0;
}

static sighandler_t set_handler(int signal, sighandler_t handler, int flags)
{
    struct sigaction previous;
    sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, &previous);
    return previous.sa_handler;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return is_shared(number) ? set_handler(number, handler, SA_RESTART)
                             : NEXT_FUNCTION(signal)(number, handler);
}

/* What signal() is in a program compiled as strict ISO C.
 * NOLINTNEXTLINE(bugprone-reserved-identifier) */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return is_shared(number) ? set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER))
                             : NEXT_FUNCTION(__sysv_signal)(number, handler);
}

/* The first call of a hook may come in a signal handler, where dlsym is not safe. */
__attribute__((constructor)) static void resolve_hooks(void)
{
    real_sigaction(0, NULL, NULL);
    signal(0, SIG_DFL);
    __sysv_signal(0, SIG_DFL);
    errno = 0;
}
