/* Signal-safe. */
#include "backend/linux/agent/walk.h"

#include "backend/linux/agent/agent.h"
#include "backend/linux/agent/faults.h"
#include "backend/linux/agent/output.h"

#include "base/guest.h"

/* Runs `step`, and says whether it ended without a fault. */
static bool guard(void (*step)(void *walk), struct walk *walk)
{
    bool is_done = faults_guard(step, walk);
    if (!is_done)
        modules_recover(&agent.space->modules, &walk->thread->unwinder);
    return is_done;
}

/* A fault usually means that a library has gone, which the second attempt knows. */
static void start(void (*step)(void *walk), struct walk *walk)
{
    walk->r = walk->thread->is_main ? agent.r : NULL;
    if (!guard(step, walk))
        guard(step, walk);
}

static void unwind(void *state)
{
    struct walk *walk = state;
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

static void take_fingerprint(void *state)
{
    struct walk *walk = state;
    unwinder_run(&walk->thread->unwinder, &walk->registers, walk->frame_limit);
    walk->fingerprint = walker_fingerprint(&walk->thread->unwinder, walk->r);
}

void walk_quickly(struct walk *walk)
{
    start(take_fingerprint, walk);
}

static void merge(void *state)
{
    struct walk *walk = state;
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
