#include "backend/linux/process/ptrace_stop.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/macros.h"

/* The kernel's ERESTARTNOHAND: make the call again, unless a handler runs first. */
enum { RESTART_UNLESS_HANDLED = -514, EVENT_SHIFT = 8 };

static void *seize(void *tid)
{
    return (void *)(intptr_t)(ptrace(PTRACE_SEIZE, (pid_t)(intptr_t)tid, 0, 0) == 0 ? 0 : errno);
}

/* Detaching takes a stop, but the end of a tracer's thread does not. */
int ptrace_stop_probe(pid_t tid)
{
    pthread_t thread;
    void *result;
    int cause = pthread_create(&thread, NULL, seize, (void *)(intptr_t)tid);
    return cause ?: pthread_join(thread, &result) ?: (int)(intptr_t)result;
}

bool ptrace_stop_request(struct thread_stop *hold, pid_t tid)
{
    if (ptrace(PTRACE_SEIZE, tid, 0, 0) != 0)
        return false;
    ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    *hold = (struct thread_stop){tid, STOP_PENDING};
    return true;
}

/* The kernel restarts most calls after a stop, but lets epoll_wait, sigtimedwait and calls on
 * sockets with a timeout fail: see signal(7). A close that has failed so has still closed. */
static void restart_call(pid_t tid, const struct user_regs_struct *user)
{
    if ((long)user->orig_rax >= 0 && user->orig_rax != SYS_close && (long)user->rax == -EINTR)
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), (long)RESTART_UNLESS_HANDLED);
}

static void copy_registers(const struct user_regs_struct *user, struct registers *registers)
{
    const unsigned long long values[REGISTER_COUNT] = {
        user->rax, user->rdx, user->rcx, user->rbx, user->rsi, user->rdi,
        user->rbp, user->rsp, user->r8,  user->r9,  user->r10, user->r11,
        user->r12, user->r13, user->r14, user->r15, user->rip};
    *registers = (struct registers){0};
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        registers_set(registers, number, values[number]);
}

bool ptrace_stop_check(struct thread_stop *hold, struct registers *registers)
{
    /* Taking the news of a stop would take its signal too, which this process's death would lose.
     */
    const int options = WEXITED | WSTOPPED | WNOHANG | __WALL;
    siginfo_t news = {0};
    if (waitid(P_PID, (id_t)hold->tid, &news, options | WNOWAIT) != 0)
        hold->state = STOP_NONE;
    if (news.si_pid == 0)
        return false;

    /* Its parent learns of its end only once its tracer has. */
    if (news.si_code != CLD_TRAPPED) {
        waitid(P_PID, (id_t)hold->tid, &news, options);
        hold->state = STOP_NONE;
        return false;
    }
    struct user_regs_struct user;
    if (ptrace(PTRACE_GETREGS, hold->tid, 0, &user) != 0)
        return false;
    restart_call(hold->tid, &user);
    copy_registers(&user, registers);
    hold->state = STOP_STOPPED;
    hold->signal = news.si_status >> EVENT_SHIFT ? 0 : news.si_status;
    return true;
}

/* A process that a signal has stopped meanwhile stays so. One that was killed is yet to be seen
 * out. */
void ptrace_stop_release(struct thread_stop *hold)
{
    bool is_free = ptrace(PTRACE_DETACH, hold->tid, 0, (long)hold->signal) == 0;
    hold->state = is_free ? STOP_NONE : STOP_PENDING;
}
