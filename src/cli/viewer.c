#include "cli/viewer.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

#include "backend/linux/launch/environment.h"
#include "base/file.h"
#include "base/heap.h"

enum { TEMPLATE_LIMIT = 1 << 24 };

struct error *viewer_read_template(struct text *template)
{
    char *folder;
    struct error *error = environment_find_support(&folder);
    if (error)
        return error;
    char *path = heap_format("%s/viewer.html", folder);
    if (!file_read(path, TEMPLATE_LIMIT, template))
        error = error_failure("cannot read %s: %s; install mixprof again", path, strerror(errno));
    free(path);
    free(folder);
    return error;
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && value[0];
}

/* A browser that X forwards over SSH is too slow to be wanted, but an editor that works over SSH
 * sets BROWSER to a program that opens the page at the user's end. */
static char *find_browser(void)
{
    if (is_set("BROWSER"))
        return path_find_program(getenv("BROWSER"));
    if (is_set("SSH_CONNECTION") || is_set("SSH_TTY"))
        return NULL;
    if (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"))
        return path_find_program("xdg-open");
    return NULL;
}

bool viewer_open(const char *path)
{
    char *browser = find_browser();
    if (!browser)
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    char *arguments[] = {browser, (char *)path, NULL};
    bool has_started = posix_spawn(NULL, browser, &actions, &attributes, arguments, environ) == 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free(browser);
    return has_started;
}
