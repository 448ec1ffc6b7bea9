#include "cli/viewer.h"

#include <errno.h>
#include <stdlib.h>

#include "base/heap.h"
#include "os/os.h"

enum { TEMPLATE_LIMIT = 1 << 24 };

struct error *viewer_read_template(struct text *template)
{
    char *folder = path_of_support();
    if (!folder)
        return error_failure("cannot find mixprof's own folder: %s", strerror(errno));
    struct error *error = NULL;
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
    bool has_started = browser && program_start_detached((char *[]){browser, (char *)path, NULL});
    free(browser);
    return has_started;
}
