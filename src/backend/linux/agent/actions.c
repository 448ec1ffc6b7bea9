/* Signal-safe. */
#include "backend/linux/agent/actions.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/guest.h"

/* A new action is written to the copy that is not in use, and then the version makes it current. */
enum { VERSION_USED_UP = 1, VERSION_STEP = 2 };

static struct {
    _Atomic uint64_t version;
    struct sigaction copies[2];
} table[NSIG];

/* Held by one setter at a time, with all signals blocked. */
static atomic_bool is_setting;

static struct sigaction *copy_of(int signal, uint64_t version)
{
    return &table[signal].copies[version / VERSION_STEP % 2];
}

struct program_action actions_get(int signal)
{
    struct program_action found;
    do {
        found.version = table[signal].version;
        found.action = *copy_of(signal, found.version);
        atomic_thread_fence(memory_order_acquire);
    } while (found.version != table[signal].version);
    if (found.version & VERSION_USED_UP)
        found.action.sa_handler = SIG_DFL;
    return found;
}

struct sigaction actions_take(int signal)
{
    for (;;) {
        struct program_action found = actions_get(signal);
        bool is_for_once =
            (found.action.sa_flags & SA_RESETHAND) && action_has_handler(found.action);
        if (!is_for_once || atomic_compare_exchange_strong(&table[signal].version, &found.version,
                                                           found.version | VERSION_USED_UP))
            return found.action;
    }
}

struct sigaction actions_set(int signal, struct sigaction action)
{
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    while (atomic_exchange(&is_setting, true))
        sched_yield();
    struct program_action before = actions_get(signal);
    uint64_t version = (before.version | VERSION_USED_UP) + 1;
    /* A slow reader may still be at this copy. If it sees any of the new bytes, this fence and its
     * own make it see that the version has moved on. */
    atomic_thread_fence(memory_order_release);
    *copy_of(signal, version) = action;
    table[signal].version = version;
    is_setting = false;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return before.action;
}

void actions_resume_after_fork(void)
{
    if (is_setting)
        is_setting = false;
}
