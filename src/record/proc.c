#include "record/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/heap.h"

enum { COMMAND_LIMIT = 1024 };

char *proc_command(pid_t pid)
{
    char buffer[COMMAND_LIMIT];
    snprintf(buffer, sizeof buffer, "/proc/%d/cmdline", pid);
    int fd = open(buffer, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    ssize_t size = read(fd, buffer, sizeof buffer - 1);
    close(fd);
    if (size <= 0)
        return NULL;
    buffer[size] = '\0';
    const char *start = path_base(buffer);
    for (ssize_t i = 0; i < size - 1; i++)
        if (buffer[i] == '\0')
            buffer[i] = ' ';
    return heap_string(start);
}
