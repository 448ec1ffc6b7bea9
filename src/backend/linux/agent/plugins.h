/* Loading the plug-ins that a recording asks for, and telling them what happens. */
#pragma once

#include <limits.h>
#include <stdbool.h>

void plugins_start(void);
void plugins_notice_libraries(void);
void plugins_resume_after_fork(bool is_recorded);
void plugins_stop(void);

/* The path of `name` from the agent's own folder. */
bool plugins_find_file(const char *name, char path[PATH_MAX]);
