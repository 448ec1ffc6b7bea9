#include "record/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/heap.h"

enum { TEXT_LIMIT = 1024 };

/* Reads the start of a thread's file, and returns its size; or -1 with errno. */
static ssize_t read_start(pid_t pid, pid_t tid, const char *name, char text[TEXT_LIMIT])
{
    snprintf(text, TEXT_LIMIT, "/proc/%d/task/%d/%s", pid, tid, name);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd >= 0 ? read(fd, text, TEXT_LIMIT - 1) : -1;
    int cause = errno;
    if (fd >= 0)
        close(fd);
    text[MAX(size, 0)] = '\0';
    errno = cause;
    return size;
}

char *proc_command(pid_t pid)
{
    char text[TEXT_LIMIT];
    ssize_t size = read_start(pid, pid, "cmdline", text);
    const char *start = path_base(text);
    for (ssize_t i = 0; i < size - 1; i++)
        if (text[i] == '\0')
            text[i] = ' ';
    return size > 0 ? heap_string(start) : NULL;
}

bool proc_thread_times(pid_t pid, pid_t tid, struct thread_times *times)
{
    char text[TEXT_LIMIT];
    if (read_start(pid, tid, "schedstat", text) <= 0)
        return false;
    char *rest = text;
    times->run_ns = strtoull(rest, &rest, 10);
    times->queued_ns = strtoull(rest, &rest, 10);
    times->turns = strtoull(rest, &rest, 10);
    return true;
}

/* The file says "running", or else ends with the stack pointer and the pc: zeros, for a zombie. */
enum thread_state proc_thread_state(pid_t pid, pid_t tid, struct registers *registers)
{
    char text[TEXT_LIMIT];
    if (read_start(pid, tid, "syscall", text) < 0) {
        bool is_gone = errno == ESRCH || read_start(pid, tid, "schedstat", text) < 0;
        return is_gone ? THREAD_DEAD : THREAD_HIDDEN;
    }
    *registers = (struct registers){0};
    for (char *rest = strchr(text, ' '); rest && *rest == ' ';) {
        registers_set(registers, REGISTER_SP, registers->value[REGISTER_PC]);
        registers_set(registers, REGISTER_PC, strtoull(rest + 1, &rest, 16));
    }
    if (registers->known == 0)
        return THREAD_RUNNING;
    return registers->value[REGISTER_SP] != 0 ? THREAD_BLOCKED : THREAD_DEAD;
}
