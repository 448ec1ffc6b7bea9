/* What the recorder does when it runs out of memory or CPU time, or crashes.
 *
 * It watches its limits, so that it can usually end the recording in good order. Where that is too
 * late, it replaces itself with `mixprof serve --await`, which only waits for the command, says
 * what was saved and ends with the command's status. */
#pragma once

#include <sys/types.h>

#define FAILSAFE_OPTION "--await"

/* Sets memory aside, and allows as many open files as there may be. Call it once a command has been
 * started, with its own limits. */
void failsafe_prepare(void);

/* Why the recording should end now, as in "the recorder ..."; or NULL. To be called often. */
const char *failsafe_find_shortage(void);

/* From here on, only backend_exit_like ends this process. `profile` is a descriptor of the file
 * that is written, and must stay open. It allocates nothing. */
void failsafe_arm(pid_t child, int profile);

/* What the new program is told. */
struct failsafe_report {
    pid_t child;
    int profile;
    const char *cause; /* as in "the recorder ..." */
};

/* `arguments` are the three after FAILSAFE_OPTION. The child is 0 if they are wrong. */
struct failsafe_report failsafe_resume(char *const *arguments);
