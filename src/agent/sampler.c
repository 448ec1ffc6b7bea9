/* Signal-safe. */
#include "agent/sampler.h"

#include <errno.h>
#include <pthread.h>

#include "agent/agent.h"
#include "agent/output.h"
#include "agent/signals.h"
#include "base/clock.h"
#include "base/macros.h"

#include "base/guest.h"

enum {
    /* A stack beyond either depth is deep, and is walked at most one part in REST_FACTOR of the
     * time: 5,000 R calls take half a millisecond, and at 5 kHz R would make no progress. */
    DEEP_FRAMES = 512,
    DEEP_CONTEXTS = 256,
    REST_FACTOR = 20,
    /* What a walk may need of the signal stack, which may be a small one of the program's. */
    STACK_NEEDED = 24 * 1024,
};

#define LONGEST_STARTUP_NS (500 * NS_PER_MS)

struct walk {
    struct thread *thread;
    struct registers registers;
    size_t frame_limit;
    struct r_walker *r;
    bool is_deep;
    bool is_merged;
};

/* A fault while its signal is blocked would kill the process. Returning from the handler restores
 * the program's mask. */
static void allow_faults(void)
{
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

void sampler_escape_fault(void)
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
        allow_faults();
        modules_recover(&agent.space->modules, &walk->thread->unwinder);
        return false;
    }
    walk->thread->fault_exit = &exit;
    step(walk);
    walk->thread->fault_exit = NULL;
    return true;
}

static void unwind(struct walk *walk)
{
    struct unwinder *unwinder = &walk->thread->unwinder;
    unwinder_run(unwinder, &walk->registers, walk->frame_limit);
    walk->is_deep =
        unwinder->count > DEEP_FRAMES || (walk->r && walker_is_deeper_than(walk->r, DEEP_CONTEXTS));
}

static void merge(struct walk *walk)
{
    struct thread *thread = walk->thread;
    struct definition_sink sink = encoder_sink(&output_encoder);
    walk->is_merged = walker_merge(&thread->unwinder, walk->r, &sink, &thread->stack);
}

static bool has_room(const ucontext_t *context)
{
    uintptr_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)context->uc_stack.ss_sp;
    return left >= STACK_NEEDED;
}

static struct walk walk_native(struct thread *thread, const ucontext_t *context, size_t frame_limit)
{
    struct walk walk = {thread, .frame_limit = frame_limit, .r = thread->is_main ? agent.r : NULL};
    registers_from_context(&walk.registers, context);
    /* A fault usually means that a library has gone, which the second attempt knows. */
    if (!guard(unwind, &walk))
        guard(unwind, &walk);
    return walk;
}

static bool walk_finish(struct walk *walk)
{
    if (guard(merge, walk))
        return walk->is_merged;
    walk->r = NULL;
    walk->thread->unwinder.reached_root = false;
    return guard(merge, walk) && walk->is_merged;
}

static bool recorder_is_gone(void)
{
    return kill((pid_t)agent.settings.recorder, 0) != 0 && errno == ESRCH;
}

static void count_loss(uint64_t cpu_ns)
{
    agent.ring.header->lost_samples++;
    agent.ring.header->lost_ns += cpu_ns;
    if (recorder_is_gone())
        agent.ring.header->is_closed = true;
}

/* The time of a deep stack that is passed over goes to the next deep one, never to a shallow one,
 * so that the shares stay true. */
static void take_sample(struct thread *thread, struct clock_reading reading,
                        const ucontext_t *context)
{
    uint64_t start = clock_now();
    thread->owed_ns += reading.sampled_ns;
    if (start < thread->rest_until)
        return;
    if (sigismember(&context->uc_sigmask, SIGSEGV) || sigismember(&context->uc_sigmask, SIGBUS))
        allow_faults();
    bool is_resting = start < thread->rest_deep_until;
    struct walk walk = walk_native(thread, context, is_resting ? DEEP_FRAMES + 1 : SIZE_MAX);
    uint64_t cpu_ns = thread->owed_ns;
    thread->owed_ns = 0;
    if (walk.is_deep) {
        thread->owed_deep_ns += cpu_ns;
        if (is_resting)
            return;
        cpu_ns = thread->owed_deep_ns;
        thread->owed_deep_ns = 0;
    }
    bool is_whole = walk_finish(&walk);

    /* A walk that was preempted seems longer than it was. */
    uint64_t end = clock_now();
    uint64_t cost = MIN(end - start, agent.tick_ns);
    if (walk.is_deep)
        thread->rest_deep_until = end + cost * REST_FACTOR;
    else
        thread->rest_until = end + MIN(cost, NS_PER_MS);
    struct event_sample sample = {
        .cause = reading.cause, .time = start, .weight_ns = cpu_ns, .walk_ns = (uint32_t)cost};
    if (!is_whole || !output_sample(thread, sample))
        count_loss(cpu_ns);
}

/* R's start-up is shown as one frame, so a higher rate there would only delay the program. One that
 * embeds R may do much work first. */
static bool is_starting_r(const struct thread *thread)
{
    return thread->is_main && agent.r && agent.settings.rate == 0 &&
           !thread->clocks.has_tried_perf && thread->clocks.cpu_ns < LONGEST_STARTUP_NS &&
           walker_finds_startup(&thread->unwinder, agent.r);
}

static void handle(struct thread *thread, const siginfo_t *signal, const ucontext_t *context)
{
    if (agent.ring.header->is_closed) {
        clocks_stop(&thread->clocks);
        return;
    }
    struct clock_reading reading = clocks_read(&thread->clocks, signal, context);
    if (reading.cause == CAUSE_TICK)
        output_thread(thread, EVENT_THREAD_NAME);
    bool can_walk = reading.sampled_ns > 0 && has_room(context);
    output_unsampled(thread, reading.unsampled_ns + (can_walk ? 0 : reading.sampled_ns));
    if (can_walk)
        take_sample(thread, reading, context);
    if (reading.cause == CAUSE_TICK && !is_starting_r(thread))
        clocks_adjust(&thread->clocks);
}

bool sampler_handle(const siginfo_t *signal, ucontext_t *context)
{
    struct thread *thread = current_thread;
    if (!clocks_sent(thread ? &thread->clocks : NULL, signal))
        return false;
    if (!agent_enter())
        return true;
    /* A stranger's first signal is on its own stack, which may have no room for a walk. */
    if (!thread)
        threads_adopt_current(&context->uc_stack);
    else if (thread->is_running)
        handle(thread, signal, context);
    agent_leave();
    return true;
}

static void record_moment(struct thread *thread, const ucontext_t *context,
                          struct event_sample moment)
{
    if (!agent_enter())
        return;
    allow_faults();
    struct walk walk = walk_native(thread, context, SIZE_MAX);
    if (walk_finish(&walk))
        output_sample(thread, moment);
    agent_leave();
}

void sampler_record_crash(int signal, const ucontext_t *context)
{
    struct thread *thread = current_thread;
    if (!thread || !thread->is_running || thread->fault_exit || !has_room(context))
        return;
    thread->is_running = false;
    atomic_signal_fence(memory_order_seq_cst);
    record_moment(thread, context,
                  (struct event_sample){
                      .cause = CAUSE_CRASH, .signal = (uint16_t)signal, .time = clock_now()});
}

void sampler_record_creation(uint64_t time)
{
    struct thread *thread = current_thread;
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    if (!thread || !thread->is_main || !thread->is_running || agent.ring.header->is_closed ||
        time < thread->rest_deep_until || !stack_holds(thread->unwinder.bounds, sp - STACK_NEEDED))
        return;
    int saved_errno = errno;
    sigset_t mask;
    ucontext_t context = {0};
    signals_hold(&mask);
    getcontext(&context);
    record_moment(thread, &context, (struct event_sample){.cause = CAUSE_CREATION, .time = time});
    signals_release(&mask);
    errno = saved_errno;
}
