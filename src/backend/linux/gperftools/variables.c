#include "backend/linux/gperftools/variables.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/macros.h"

/* The id of the process whose file has the plain name. */
#define FIRST_VARIABLE "MIXPROF_CPUPROFILE_PID"

enum { DIGITS_LIMIT = 16 };

struct slice variables_slice;

static pid_t listener; /* the process that takes the signal */
static size_t stem_length;

bool absolute_path(char path[PATH_MAX], const char *name, const char *suffix)
{
    char folder[PATH_MAX] = "";
    bool is_relative = name[0] != '/';
    return (!is_relative || getcwd(folder, sizeof folder)) &&
           snprintf(path, PATH_MAX, "%s%s%s%s", folder, is_relative ? "/" : "", name, suffix) <
               PATH_MAX - DIGITS_LIMIT;
}

/* R's start script runs some helpers before it has set any variable. */
static bool is_helper_of_r(void)
{
    char text[PATH_MAX] = "";
    snprintf(text, sizeof text, "/proc/%d/cmdline", getppid());
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd >= 0 ? read(fd, text, sizeof text - 2) : 0;
    if (fd >= 0)
        close(fd);
    text[MAX(size, 0)] = text[MAX(size, 0) + 1] = '\0';
    return getenv("R_SHARE_DIR") || string_equals(path_base(text + strlen(text) + 1), "R");
}

/* Preloading reaches every program on the way to R, and each would leave a file. */
static bool is_meant(void)
{
    bool has_r = dlsym(RTLD_DEFAULT, "Rf_eval");
    dlerror(); /* the program must not see a failed lookup */
    bool is_launcher = string_in_words(program_invocation_short_name,
                                       "sh bash dash zsh ksh Rscript env nice nohup time timeout "
                                       "setsid stdbuf taskset xargs make mixprof");
    return has_r || !(is_launcher || (strstr(FIRST_OF(getenv("LD_PRELOAD"), ""), "libprofiler") &&
                                      is_helper_of_r()));
}

/* As with gperftools, a descendant's file has its process id after the name. */
static bool name_file(const char *name)
{
    char pid[DIGITS_LIMIT];
    snprintf(pid, sizeof pid, "_%d", getpid());
    setenv(FIRST_VARIABLE, pid + 1, false);
    bool is_first = string_equals(FIRST_OF(getenv(FIRST_VARIABLE), ""), pid + 1);
    return absolute_path(variables_slice.message.path, name, is_first ? "" : pid);
}

/* Signal-safe. */
static void number_file(unsigned number)
{
    char digits[DIGITS_LIMIT] = "";
    char *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + number % 10);
    while ((number /= 10) != 0);
    *--first = '.';
    memcpy(variables_slice.message.path + stem_length, first, strlen(first) + 1);
}

/* Signal-safe. */
static void toggle(int signal)
{
    static atomic_flag is_busy;
    static unsigned count;
    (void)signal;
    if (listener != getpid() || atomic_flag_test_and_set(&is_busy))
        return;
    int saved_errno = errno;
    if (slice_is_open(&variables_slice)) {
        slice_close(&variables_slice);
    } else {
        number_file(count++);
        slice_open(&variables_slice);
    }
    errno = saved_errno;
    atomic_flag_clear(&is_busy);
}

static void listen_for(const char *text)
{
    long number = strtol(text, NULL, 10);
    struct sigaction before;
    struct sigaction action = {.sa_handler = toggle, .sa_flags = SA_RESTART};
    stem_length = strlen(variables_slice.message.path);
    if (number < 1 || number >= NSIG || sigaction((int)number, NULL, &before) != 0 ||
        before.sa_handler != SIG_DFL || sigaction((int)number, &action, NULL) != 0) {
        dprintf(STDERR_FILENO,
                "mixprof: nothing is profiled: CPUPROFILESIGNAL must be a signal that is not in "
                "use, such as %d\n",
                SIGRTMAX);
        return;
    }
    listener = slices_prepare() ? getpid() : 0;
    dprintf(STDERR_FILENO, "mixprof: kill -%ld %d starts and stops the profile\n", number,
            getpid());
}

void variables_obey(void)
{
    const char *name = secure_getenv("CPUPROFILE");
    const char *signal = getenv("CPUPROFILESIGNAL");
    if (!name || !name[0] || !is_meant())
        return;
    if (!name_file(name))
        dprintf(STDERR_FILENO, "mixprof: nothing is profiled: CPUPROFILE's path is too long\n");
    else if (signal)
        listen_for(signal);
    else if (slices_prepare() && !slice_open(&variables_slice))
        dprintf(STDERR_FILENO, "mixprof: nothing is profiled: cannot write CPUPROFILE's file: %s\n",
                strerror(errno));
}

bool variables_await_signal(void)
{
    return listener == getpid();
}
