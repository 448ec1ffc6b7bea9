/* The registers of an x86-64 thread that ptrace has stopped. */
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "backend/linux/machine.h"

/* The kernel's ERESTARTNOHAND: make the call again, unless a handler runs first. */
enum { RESTART_UNLESS_HANDLED = -514 };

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

bool machine_take_stopped_thread(pid_t tid, struct registers *registers)
{
    struct user_regs_struct user;
    if (ptrace(PTRACE_GETREGS, tid, 0, &user) != 0)
        return false;
    restart_call(tid, &user);
    copy_registers(&user, registers);
    return true;
}
