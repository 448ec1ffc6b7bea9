/* Signal-safe. It makes system calls directly, since libc's would act on a pending pthread_cancel.
 */
#include "backend/linux/wire/patience.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"
#include "os/posix/clock.h"

#include "base/guest.h"

#define SHORTEST_STEP_NS (20 * NS_PER_MS)
#define LONGEST_STEP_NS (2 * NS_PER_MS * PATIENCE_PAUSE_MS)
#define STOPPED_LIMIT_NS (500 * NS_PER_MS)
#define STILL_LIMIT_NS (2 * NS_PER_SECOND)

bool process_is_stopped(pid_t pid)
{
    char text[64] = "";
    char *path = memcpy(text + sizeof text / 2, "/stat", strlen("/stat"));
    for (; pid > 0; pid /= 10)
        *--path = (char)('0' + pid % 10);
    path = memcpy(path - strlen("/proc/"), "/proc/", strlen("/proc/"));
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    long size = syscall(SYS_read, fd, text, sizeof text - 1);
    syscall(SYS_close, fd);
    text[MAX(size, 0)] = '\0';
    /* The state follows the name, which is in parentheses and may hold any character. */
    const char *end = strrchr(text, ')');
    return end && (string_starts_with(end, ") T") || string_starts_with(end, ") t"));
}

bool patience_remains(struct patience *patience)
{
    uint64_t now = clock_now();
    patience->check_time = FIRST_OF(patience->check_time, now);
    /* A longer step means that this process was suspended too, as by Ctrl-Z. */
    uint64_t step_ns = MIN(now - patience->check_time, LONGEST_STEP_NS);
    if (step_ns < SHORTEST_STEP_NS)
        return true;
    clockid_t clock;
    uint64_t cpu_ns = patience->recorder > 0 && clock_getcpuclockid(patience->recorder, &clock) == 0
                          ? clock_read(clock)
                          : 0;
    bool is_still = cpu_ns != 0 && cpu_ns == patience->recorder_cpu_ns;
    patience->check_time = now;
    patience->recorder_cpu_ns = cpu_ns;
    patience->waited_ns += step_ns;
    patience->still_ns = is_still ? patience->still_ns + step_ns : 0;
    return patience->waited_ns < patience->limit_ns && patience->still_ns < STILL_LIMIT_NS &&
           (patience->still_ns < STOPPED_LIMIT_NS || !process_is_stopped(patience->recorder));
}
