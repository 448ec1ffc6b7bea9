/* The roots (see os/os.h) of processes in containers. The first few are held open, and so stay
 * usable after their processes have gone. */
#pragma once

#include <sys/types.h>

#include "backend/linux/wire/file_view.h"
#include "base/table.h"
#include "base/vector.h"

/* A zeroed one is empty. */
struct roots {
    struct arena paths;
    struct table views;
    VECTOR(struct open_root) all;
};

struct file_view file_view_of(pid_t pid);

/* The root of a process that has `view`. If that cannot be had, it is one in which no file exists.
 */
const char *roots_find(struct roots *roots, pid_t pid, struct file_view view);

void roots_deinit(struct roots *roots);
