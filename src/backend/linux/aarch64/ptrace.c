/* The registers of an AArch64 thread that ptrace has stopped.
 *
 * The kernel restarts most calls after a stop, but lets epoll_wait, sigtimedwait and calls on
 * sockets with a timeout fail: see signal(7). By the time of the stop it has put the error in x0,
 * over the call's first argument, and has forgotten that the thread was in a call at all. So such a
 * call is recognised by its instruction, and restarted by hand. */
#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include "arch/aarch64/instructions.h"
#include "backend/linux/machine.h"
#include "backend/linux/process/proc.h"

enum {
    WORD = sizeof(uintptr_t),
    CALL_NUMBER_REGISTER = 8,
    MASK_ARGUMENT = 4,
    NO_CALL = -1,
    STACK_ALIGNMENT = 16,
    LARGEST_SIGNAL_FRAME = 16 * 1024, /* with the longest vectors of SVE */
    EVENT_SHIFT = 8,
};

#define SYSTEM_CALL 0xd4000001 /* svc #0 */

static bool transfer(int request, pid_t tid, int set, void *bytes, size_t size)
{
    return ptrace(request, tid, (long)set, &(struct iovec){bytes, size}) == 0;
}

static bool has_words(pid_t tid, uintptr_t address, const unsigned long long *words, size_t count)
{
    struct target target = proc_target(tid);
    uint64_t word;
    for (size_t i = 0; i < count; i++)
        if (!target_read_word(&target, address + i * WORD, &word) || word != words[i])
            return false;
    return true;
}

static bool has_failed_call(pid_t tid, const struct user_regs_struct *user)
{
    struct target target = proc_target(tid);
    uint64_t code;
    return (long)user->regs[0] == -EINTR && target_read_word(&target, user->pc - WORD, &code) &&
           code >> 32 == SYSTEM_CALL;
}

/* A thread that is returning from a handler to a call which that signal broke looks the same. But
 * then the signal's frame, with these very registers, is still below the stack pointer. */
static bool is_leaving_handler(pid_t tid, const struct user_regs_struct *user)
{
    for (uintptr_t depth = 0; depth < LARGEST_SIGNAL_FRAME; depth += STACK_ALIGNMENT)
        if (has_words(tid, user->sp - depth, &user->sp, 1) &&
            has_words(tid, user->sp - depth + WORD, &user->pc, 1) &&
            has_words(tid, user->sp - depth - sizeof user->regs, user->regs, COUNT_OF(user->regs)))
            return true;
    return false;
}

static uint64_t signal_set(const struct text *status, const char *label)
{
    const char *at = strstr(text_string(status), label);
    return at ? strtoull(at + strlen(label), NULL, 16) : 0;
}

/* If so, the call would have failed without the stop, and the program may rely on that. */
static bool is_handler_due(pid_t tid)
{
    struct text status = {0};
    siginfo_t cause;
    bool is_due = true;
    if (proc_read(tid, "status", &status) && ptrace(PTRACE_GETSIGINFO, tid, 0, &cause) == 0) {
        uint64_t due = (signal_set(&status, "\nSigPnd:") | signal_set(&status, "\nShdPnd:")) &
                       ~signal_set(&status, "\nSigBlk:");
        if (cause.si_code >> EVENT_SHIFT != PTRACE_EVENT_STOP)
            due |= UINT64_C(1) << (cause.si_signo - 1);
        is_due = due & signal_set(&status, "\nSigCgt:");
    }
    text_deinit(&status);
    return is_due;
}

/* The kernel keeps a copy that ptrace cannot read. /proc shows it, but only for a thread that is in
 * a call, so for a moment the thread is said to be. */
static bool read_first_argument(pid_t tid, int number, uintptr_t *argument)
{
    if (!transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof number))
        return false;
    struct text text = {0};
    const char *first = proc_read(tid, "syscall", &text) ? strchr(text_string(&text), ' ') : NULL;
    bool is_read = first && strtol(text_string(&text), NULL, 10) == number;
    *argument = is_read ? strtoull(first, NULL, 16) : 0;
    text_deinit(&text);
    return transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &(int){NO_CALL}, sizeof(int)) &&
           is_read;
}

static bool is_descriptor_of(pid_t tid, uintptr_t descriptor, const char *kind)
{
    char *path = heap_format("/proc/%d/fd/%d", tid, (int)descriptor);
    char name[32] = "";
    bool is_named = readlink(path, name, sizeof name - 1) > 0;
    free(path);
    return is_named && string_starts_with(name, kind);
}

/* Whether a stop breaks this call. The argument is checked too: after a handler that ran on another
 * stack, the kernel's copy is whatever that handler left in x0. */
static bool may_restart(pid_t tid, const struct user_regs_struct *user, uintptr_t argument)
{
    enum { EPOLL_PWAIT2 = 441 }; /* older headers lack it */
    struct target target = proc_target(tid);
    switch (user->regs[CALL_NUMBER_REGISTER]) {
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg: return is_descriptor_of(tid, argument, "socket:");
    /* A signal that comes during the stop will seem to have come just before the call. A program
     * that passes a mask relies on that being impossible, and is ready for EINTR. */
    case SYS_epoll_pwait:
    case EPOLL_PWAIT2:
        return user->regs[MASK_ARGUMENT] == 0 &&
               is_descriptor_of(tid, argument, "anon_inode:[eventpoll]");
    case SYS_rt_sigtimedwait:
    case SYS_io_getevents: return target_read_word(&target, argument, &(uint64_t){0});
    default: return false;
    }
}

static void restart_call(pid_t tid, struct user_regs_struct user)
{
    int number = (int)user.regs[CALL_NUMBER_REGISTER];
    uintptr_t argument;
    if (!has_failed_call(tid, &user) || !read_first_argument(tid, number, &argument) ||
        !may_restart(tid, &user, argument) || is_leaving_handler(tid, &user) || is_handler_due(tid))
        return;
    user.regs[0] = argument;
    user.pc -= INSTRUCTION_SIZE;
    transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &user, sizeof user);
}

bool machine_take_stopped_thread(pid_t tid, struct registers *registers)
{
    struct user_regs_struct user;
    if (!transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &user, sizeof user))
        return false;
    restart_call(tid, user);
    *registers = (struct registers){0};
    for (unsigned number = 0; number <= REGISTER_LINK; number++)
        registers_set(registers, number, user.regs[number]);
    registers_set(registers, REGISTER_SP, user.sp);
    registers_set(registers, REGISTER_PC, user.pc);
    return true;
}
