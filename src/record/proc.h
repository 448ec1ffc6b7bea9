/* What /proc says of another process. */
#pragma once

#include <sys/types.h>

/* Its arguments joined by spaces, the first without its folder; or NULL. The caller frees it. */
char *proc_command(pid_t pid);
