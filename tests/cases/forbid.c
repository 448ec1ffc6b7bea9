/* Usage: forbid NAME COMMAND...
 * Runs the command with some system calls failing, as in a container or on another system. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOCKS(name, error)                                                                         \
    {name, SYS_fcntl, 1, F_SETLK, error}, {name, SYS_fcntl, 1, F_GETLK, error},                    \
    {                                                                                              \
        name, SYS_fcntl, 1, F_OFD_SETLK, error                                                     \
    }

static const struct call {
    const char *name;
    unsigned number;
    unsigned argument; /* which one must have `value`, unless that is 0 */
    unsigned value;
    unsigned error; /* 0 for EPERM */
    bool is_flag;   /* the value is one bit of the argument */
} calls[] = {
    {"perf_event_open", SYS_perf_event_open},
    {"process_vm_readv", SYS_process_vm_readv},
    {"memfd_create", SYS_memfd_create},
    {"ptrace", SYS_ptrace},
    {"writable_code", SYS_mprotect, 2, PROT_READ | PROT_WRITE | PROT_EXEC},
    {"naming_a_tracer", SYS_prctl, 0, PR_SET_PTRACER},
    {"waiting_for_threads", SYS_waitid, 3, __WALL, EINVAL, true},
    LOCKS("locks_as_lustre", ENOSYS),
    LOCKS("locks_as_nfs", ENOLCK),
};

static bool forbid(const struct call *call)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                 offsetof(struct seccomp_data, args) + 8 * call->argument),
        BPF_JUMP(BPF_JMP | (call->is_flag ? BPF_JSET : BPF_JEQ) | BPF_K, call->value, 0,
                 call->value != 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (call->error ? call->error : EPERM)),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

int main(int count, char **arguments)
{
    bool is_known = false;
    bool is_done = true;
    for (size_t i = 0; count > 2 && i < sizeof calls / sizeof *calls; i++)
        if (strcmp(calls[i].name, arguments[1]) == 0) {
            is_known = true;
            is_done &= forbid(&calls[i]);
        }
    if (is_known && is_done)
        execvp(arguments[2], arguments + 2);
    perror("forbid");
    return 1;
}
