/* Reading the files that another user's process names, with no more rights than that has.
 *
 * Under sudo, such a process could otherwise have any file put into the profile. */
#pragma once

#include <sys/types.h>

#include "base/vector.h"

/* A zeroed one stands for this process's own. */
struct rights {
    bool are_another_users;
    bool
        forbid_sources; /* they cannot be taken on, or the process sees other files than this one */
    uid_t user;
    gid_t group;
    VECTOR(gid_t) groups;
    VECTOR(gid_t) own_groups;
};

struct rights rights_of_process(pid_t pid);

/* Until rights_resign, the calling thread opens files with these rights. Fails if it cannot. */
bool rights_assume(const struct rights *rights);
void rights_resign(const struct rights *rights);

void rights_deinit(struct rights *rights);
