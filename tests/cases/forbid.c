/* Usage: forbid SYSTEM_CALL COMMAND...
 * Runs the command with one system call failing with EPERM, as a container's filter has it. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    const char *name;
    unsigned number;
    unsigned argument; /* which one must have `value`, unless that is 0 */
    unsigned value;
} calls[] = {
    {"perf_event_open", SYS_perf_event_open},
    {"process_vm_readv", SYS_process_vm_readv},
    {"memfd_create", SYS_memfd_create},
    {"ptrace", SYS_ptrace},
    {"writable_code", SYS_mprotect, 2, PROT_READ | PROT_WRITE | PROT_EXEC},
    {"naming_a_tracer", SYS_prctl, 0, PR_SET_PTRACER},
};

int main(int count, char **arguments)
{
    for (size_t i = 0; count > 2 && i < sizeof calls / sizeof *calls; i++) {
        struct sock_filter filter[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, 0, 3),
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                     offsetof(struct seccomp_data, args) + 8 * calls[i].argument),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].value, 0, calls[i].value != 0),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        };
        struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
        if (strcmp(calls[i].name, arguments[1]) == 0 &&
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
            execvp(arguments[2], arguments + 2);
    }
    perror("forbid");
    return 1;
}
