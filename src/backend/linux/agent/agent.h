/* The agent: the part of mixprof that lives in the profiled process.
 *
 * It is a guest. It starts no thread, since a second thread takes glibc and libstdc++ off their
 * fast paths for good; it keeps no descriptor open; it prints nothing; and whatever fails, the
 * program goes on. It samples each thread from a signal handler, into a ring that the recorder
 * reads. exports.map lists the functions of libc that it stands in front of. */
#pragma once

#include <signal.h>

#include "backend/control.h"
#include "backend/linux/agent/plugin.h"
#include "backend/linux/machine.h"
#include "backend/linux/wire/channel.h"
#include "backend/linux/wire/ring.h"
#include "rstack/walker.h"

/* SIGURG is ignored by default, so one that is pending at exec is harmless, and it does not queue
 * while blocked. SIGPROF stays free for Rprof(). */
enum { SAMPLE_SIGNAL = SIGURG };

struct agent {
    pid_t pid; /* differs from getpid() in a vfork child, which shares this memory */
    bool has_session;
    bool is_command; /* this is the process that the recorder started */
    atomic_bool is_sampling;
    bool owns_signals;
    bool is_preloaded;       /* else it is in front of libc only where it has redirected imports */
    atomic_uint writers;     /* threads that are between agent_enter and agent_leave */
    atomic_uint main_writes; /* the main one is counted apart */
    _Atomic(const struct sample_filter *) filter;
    struct settings settings;
    uint64_t tick_ns;
    struct ring ring;
    struct address_space *space;
    struct r_walker *r; /* NULL unless the process has an R that can be walked */
    struct r_runtime r_runtime;
    struct message hello;
};

extern struct agent agent;

/* Starts the agent once. Other libraries' constructors can reach a hook before the agent's own has
 * run, so hooks call this first. */
void agent_start(void);

/* Starts and ends a recording in a running process, for the recorder that the environment names.
 * The arguments are those of control.h. On failure, errno says why. */
bool agent_begin(uint32_t trimmed_frames, uint32_t trimmed_later);
void agent_end(void);

/* As the process ends: if it has started a recording and not stopped it, waits until the profile is
 * saved. A batch system or a container may end the recorder right after. Signal-safe. */
void control_save_at_exit(void);

/* Whether a recorder is reading this process's ring. */
bool agent_is_recorded(void);

/* To be called once the program has loaded a library. */
void agent_notice_libraries(void);

/* Around writing to the ring, which another thread may take away. Its header can be read at any
 * time once there has been one, since zeros then take its place. Signal-safe. */
bool agent_enter(void);
void agent_leave(void);

void agent_await_quiet(void);

/* Zeroed memory that costs nothing until it is touched, and that no hook sees; or NULL. The address
 * is a hint. Unmapping accepts NULL. */
void *agent_map(size_t size);
void *agent_map_at(uintptr_t address, size_t size);
void agent_unmap(void *block, size_t size);

/* The definition of `name` that the agent's own hides. */
void *agent_next_symbol(void *_Atomic *cache, const char *name);

#define NEXT_FUNCTION(name)                                                                        \
    __extension__({                                                                                \
        static void *_Atomic cache_;                                                               \
        (__typeof__(&(name)))agent_next_symbol(&cache_, #name);                                    \
    })
