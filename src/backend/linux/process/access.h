/* Whether the system lets this process look into another, and if not, why. */
#pragma once

#include "backend/linux/process/proc.h"
#include "base/error.h"

/* What bears on a refusal. */
struct access_facts {
    struct proc_status target;
    char tracer_name[16];
    uid_t user;
    bool may_trace_all; /* this process has CAP_SYS_PTRACE */
    long yama_scope;    /* 0 where there is no Yama */
    bool may_trace_own; /* a child of its own; a container's filter forbids even that */
};

/* The cause and the remedy. */
MUST_CHECK struct error *access_explain(const struct access_facts *facts);

/* It does not disturb the process. */
MUST_CHECK struct error *access_check(pid_t pid);

/* Whether this process can trace and read a child of its own. */
bool access_may_trace_own(void);

/* kernel.yama.ptrace_scope, or 0. */
long access_yama_scope(void);

enum { YAMA_DESCENDANTS_ONLY = 1, YAMA_ADMIN_ONLY = 2, YAMA_NOBODY = 3 };
