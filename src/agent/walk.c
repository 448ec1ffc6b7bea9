/* Signal-safe. */
#include "agent/walk.h"

#include <pthread.h>

#include "agent/agent.h"
#include "agent/output.h"

#include "base/guest.h"

void walk_allow_faults(sigset_t *previous)
{
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, previous);
}

void walk_escape_fault(void)
{
    struct thread *thread = current_thread;
    if (thread && thread->fault_exit)
        siglongjmp(*thread->fault_exit, 1);
}

/* Runs `step`, and says whether it ended without a fault. */
static bool guard(void (*step)(struct walk *), struct walk *walk)
{
    sigjmp_buf exit;
    if (sigsetjmp(exit, 0) != 0) {
        walk->thread->fault_exit = NULL;
        walk_allow_faults(NULL);
        modules_recover(&agent.space->modules, &walk->thread->unwinder);
        return false;
    }
    walk->thread->fault_exit = &exit;
    step(walk);
    walk->thread->fault_exit = NULL;
    return true;
}

/* A fault usually means that a library has gone, which the second attempt knows. */
static void start(void (*step)(struct walk *), struct walk *walk)
{
    walk->r = walk->thread->is_main ? agent.r : NULL;
    if (!guard(step, walk))
        guard(step, walk);
}

static void unwind(struct walk *walk)
{
    struct unwinder *unwinder = &walk->thread->unwinder;
    unwinder_warm(unwinder);
    unwinder_run(unwinder, &walk->registers, walk->frame_limit);
    walk->is_deep =
        unwinder->count > DEEP_FRAMES || (walk->r && walker_is_deeper_than(walk->r, DEEP_CONTEXTS));
}

void walk_native(struct walk *walk)
{
    start(unwind, walk);
}

static void take_fingerprint(struct walk *walk)
{
    unwinder_run(&walk->thread->unwinder, &walk->registers, walk->frame_limit);
    walk->fingerprint = walker_fingerprint(&walk->thread->unwinder, walk->r);
}

void walk_quickly(struct walk *walk)
{
    start(take_fingerprint, walk);
}

static void merge(struct walk *walk)
{
    struct thread *thread = walk->thread;
    struct definition_sink sink = encoder_sink(&output_encoder);
    walk->is_merged = walker_merge(&thread->unwinder, walk->r, &sink, &thread->stack);
}

bool walk_finish(struct walk *walk)
{
    if (guard(merge, walk))
        return walk->is_merged;
    walk->r = NULL;
    walk->thread->unwinder.reached_root = false;
    return guard(merge, walk) && walk->is_merged;
}
