#include "backend/linux/plugins/count/quiet.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"
#include "os/posix/clock.h"

/* The state follows the name, which is in parentheses and may hold any character. */
static bool is_running(long tid)
{
    char text[64];
    snprintf(text, sizeof text, "/proc/self/task/%ld/stat", tid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd >= 0 ? read(fd, text, sizeof text - 1) : 0;
    if (fd >= 0)
        close(fd);
    text[MAX(size, 0)] = '\0';
    const char *end = strrchr(text, ')');
    return end && string_starts_with(end, ") R");
}

static bool has_company(void)
{
    DIR *tasks = opendir("/proc/self/task");
    bool is_found = false;
    for (struct dirent *task; tasks && !is_found && (task = readdir(tasks));) {
        long tid = strtol(task->d_name, NULL, 10);
        is_found = tid > 0 && tid != syscall(SYS_gettid) && is_running(tid);
    }
    if (tasks)
        closedir(tasks);
    return is_found;
}

bool quiet_await(void)
{
    struct timespec pause = clock_timespec(2 * NS_PER_MS);
    for (uint64_t deadline = clock_now() + NS_PER_SECOND; has_company(); nanosleep(&pause, NULL))
        if (clock_now() > deadline)
            return false;
    return true;
}
