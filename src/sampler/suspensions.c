/* Sampling on a system that cannot say whether a thread waits, and counts CPU time only at its
 * tick.
 *
 * Every thread is stopped at every look, and the place where it stands says whether it waits. One
 * that seems to run may only be ready to, or may be blocked in a read. So the CPU time
 * that is charged is kept close to the system's count, and the rest is preemption or waiting. */
#include "base/hash.h"
#include "os/os.h"
#include "sampler/sampled_thread.h"

enum {
    /* How far the charges may run ahead of the count: two of Windows' ticks. */
    LEAD_LIMIT_NS = 32000000,
    /* The count is a sample too. Letting it get far ahead keeps its noise from passing for
     * preemption. */
    LAG_LIMIT_NS = 250000000,
    /* After this long in one wait, another thread than the main one is stopped only if its count
     * has grown, and now and then. */
    IDLE_NS = 1000000000,
    IDLE_INTERVAL_NS = 250000000,
};

static bool is_idle(const struct sampler *sampler, const struct sampled_thread *thread)
{
    return thread->remote.tid != sampler->target.pid && thread->wait_depth > 0 &&
           thread->time >= thread->wait_time + IDLE_NS &&
           thread->time < thread->pending_time + IDLE_INTERVAL_NS;
}

static bool stop_and_walk(struct sampler *sampler, struct sampled_thread *thread, uint64_t *walk_ns)
{
    const struct target_operations *operations = sampler->target.operations;
    struct registers registers;
    thread->pending_time = clock_now();
    if (!operations->request_stop(&thread->stop, thread->remote.tid))
        return false;
    bool is_whole = operations->check_stop(&thread->stop, &registers);
    uint64_t start = clock_now();
    is_whole =
        is_whole && sampler_walk(sampler, thread, &registers) && target_is_alive(&sampler->target);
    *walk_ns = clock_now() - start;
    operations->resume(&thread->stop);
    if (thread->stop.place == PLACE_CODE)
        sampler_note_stop(sampler, *walk_ns);
    return is_whole;
}

/* How much of `interval_ns` is CPU time. */
static int64_t share_of_cpu(const struct sampler *sampler, const struct sampled_thread *thread,
                            int64_t interval_ns)
{
    enum stop_place place = thread->stop.place;
    if (place == PLACE_WAIT || sampler->mode == SAMPLER_SNAPSHOT)
        return place == PLACE_CODE ? MAX(interval_ns, 1) : 0;
    if (place == PLACE_SYSTEM_CALL && thread->time > thread->count_time + LEAD_LIMIT_NS)
        return 0;
    /* Code that is in no call has the first claim on what the system has counted. */
    int64_t room_ns = (place == PLACE_CODE ? LEAD_LIMIT_NS : LEAD_LIMIT_NS / 2) - thread->lead_ns;
    return MAX(MIN(interval_ns, room_ns), 0);
}

static void charge_cpu(struct sampler *sampler, struct sampled_thread *thread, int64_t cpu_ns,
                       uint64_t walk_ns)
{
    struct event_sample sample = {
        .cause = CAUSE_TICK, .time = thread->time, .walk_ns = (uint32_t)MIN(walk_ns, UINT32_MAX)};
    if (sampler_charge(sampler, thread, sample, STACK_NEW, cpu_ns))
        thread->lead_ns += cpu_ns;
}

void sampler_suspend(struct sampler *sampler, struct sampled_thread *thread, uint64_t counted_ns,
                     int64_t older_ns)
{
    thread->lead_ns = MAX(thread->lead_ns - (int64_t)counted_ns, -LAG_LIMIT_NS);
    thread->count_time = counted_ns > 0 ? thread->time : thread->count_time;
    uint64_t walk_ns;
    if ((counted_ns == 0 && is_idle(sampler, thread)) || !stop_and_walk(sampler, thread, &walk_ns))
        return;

    /* A thread that a timer wakes does so just after a tick, and may never be counted at all. */
    if (thread->stop.place == PLACE_WAIT)
        thread->lead_ns = MIN(thread->lead_ns, 0);
    struct item_buffer stack = sampler->walker->stack;
    uint64_t hash = hash_bytes(thread->stop.region, stack.items, stack.count * sizeof *stack.items);
    older_ns = thread->wait_depth > 0 ? older_ns : 0;
    int64_t cpu_ns = share_of_cpu(sampler, thread, blocked_ns(thread) - older_ns);
    if (thread->wait_depth > 0 && hash == thread->wait_hash && cpu_ns == 0)
        return;
    sampler_charge_wait(sampler, thread, CAUSE_WAIT, STACK_SAME, older_ns);
    thread->wait_depth = 0;
    charge_cpu(sampler, thread, cpu_ns, walk_ns);
    if (thread->stop.place == PLACE_CODE) {
        thread->queued_ns = thread->uncharged_ns;
        sampler_charge_preemption(sampler, thread);
        thread->time += walk_ns;
    } else {
        sampler_charge_wait(sampler, thread, CAUSE_WAIT, STACK_NEW, blocked_ns(thread));
        thread->wait_hash = hash;
        thread->wait_time = thread->time;
    }
}
