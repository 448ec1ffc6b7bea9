/* Sampling a running thread, which has to be stopped for it. */
#include "os/os.h"
#include "sampler/sampled_thread.h"

enum {
    SPIN_NS = 200000,       /* a thread that is on a core stops well within this */
    MOST_UNFAIR_STOPS = 50, /* in a row; then a biased sample is better than none */
    STOP_MEMORY = 32,       /* how many stops `stop_ns` is the mean of */
};

/* A thread that is found running may only be ready to. The system's counts tell the two apart.
 * They include its wait for a core to stop on, so the interval does too. */
static void charge_run(struct sampler *sampler, struct sampled_thread *thread, uint64_t stop_time,
                       uint64_t walk_ns, bool is_fair)
{
    double run_ns = (double)(thread->times.run_ns - thread->times_before_stop.run_ns);
    uint64_t queued_ns = thread->times.queued_ns - thread->times_before_stop.queued_ns;
    uint64_t time = MIN(stop_time, thread->time + queued_ns);
    thread->uncharged_ns += (int64_t)(time - thread->time);
    thread->time = time;
    thread->queued_ns += (int64_t)((double)blocked_ns(thread) * (double)queued_ns /
                                   MAX(run_ns + (double)queued_ns, 1));
    int64_t cpu_ns = MAX(blocked_ns(thread), 1);
    if (is_fair) {
        struct event_sample sample = {
            .cause = CAUSE_TICK, .time = time, .walk_ns = (uint32_t)MIN(walk_ns, UINT32_MAX)};
        thread->uncharged_ns += thread->unplaced_ns;
        if (sampler_charge(sampler, thread, sample, STACK_NEW, cpu_ns + thread->unplaced_ns))
            thread->run_depth = (uint32_t)sampler->walker->stack.count;
        thread->unplaced_ns = thread->unfair_stops = 0;
    } else {
        thread->uncharged_ns -= cpu_ns;
        thread->unplaced_ns += cpu_ns;
        thread->unfair_stops++;
    }
    sampler_charge_preemption(sampler, thread);
    thread->time += walk_ns;
}

/* A thread that waits for a core lies where it lost the last one, and that is far too often a
 * system call. So its place is a fair sample of its CPU time only if it was on a core until the
 * look. */
static bool is_fair_stop(const struct sampler *sampler, const struct sampled_thread *thread)
{
    struct thread_times times = thread->times;
    read_times(sampler, thread, &times);
    return times.queued_ns - thread->times.queued_ns <=
               thread->pending_time - MIN(thread->displaced_time, thread->pending_time) ||
           sampler->mode == SAMPLER_SNAPSHOT || thread->unfair_stops >= MOST_UNFAIR_STOPS;
}

/* The first walks read the unwind tables, and say little of those to come. */
void sampler_note_stop(struct sampler *sampler, uint64_t ns)
{
    uint64_t usual_ns = MIN(ns, 4 * sampler->stop_ns + SPIN_NS);
    sampler->stop_ns = (sampler->stop_ns * (STOP_MEMORY - 1) + usual_ns) / STOP_MEMORY;
}

static void poll_stop(struct sampler *sampler, struct sampled_thread *thread)
{
    const struct target_operations *operations = sampler->target.operations;
    struct registers registers;
    if (thread->stop.state != STOP_PENDING)
        return;
    if (!operations->check_stop(&thread->stop, &registers)) {
        thread->pending_time = MIN(clock_now(), thread->time + SPIN_NS);
        return;
    }
    uint64_t start = clock_now();
    bool is_fair = is_fair_stop(sampler, thread);
    bool is_whole = !is_fair || sampler_walk(sampler, thread, &registers);
    /* Once it is resumed, the thread may take this one's core, and that time is the next look's. */
    read_times(sampler, thread, &thread->times);
    uint64_t walk_ns = clock_now() - start;
    operations->resume(&thread->stop);
    sampler_note_stop(sampler, walk_ns);
    if (is_whole && thread->stop.state == STOP_NONE && target_is_alive(&sampler->target))
        charge_run(sampler, thread, start, walk_ns, is_fair);
}

bool sampler_poll_stops(struct sampler *sampler)
{
    bool is_pending = false;
    vector_each (thread, &sampler->threads) {
        poll_stop(sampler, thread);
        is_pending |= thread->stop.state == STOP_PENDING;
    }
    return is_pending;
}

void sampler_stop_running(struct sampler *sampler, struct sampled_thread *thread)
{
    remote_memory_refresh(&thread->remote.memory);
    uint64_t now = clock_now();
    thread->uncharged_ns += (int64_t)(now - thread->time);
    thread->time = thread->pending_time = now;
    thread->displaced_time = sampler->displaced_time;
    if (sampler->target.operations->request_stop(&thread->stop, thread->remote.tid))
        while (sampler_poll_stops(sampler) && thread->stop.state == STOP_PENDING &&
               clock_now() < now + SPIN_NS)
            thread_yield();
}

void sampler_settle_unplaced(struct sampler *sampler, struct sampled_thread *thread)
{
    struct encoder encoder = encoder_of(sampler);
    struct event_sample again = {.tid = thread->remote.tid,
                                 .cause = CAUSE_TICK,
                                 .time = thread->time,
                                 .weight_ns = (uint64_t)thread->unplaced_ns,
                                 .shared = thread->run_depth};
    if (thread->unplaced_ns > 0 &&
        (thread->run_depth > 0 ? encoder_send_sample(&encoder, &again, NULL)
                               : sampler_send_unsampled(sampler, thread, again.weight_ns)))
        thread->unplaced_ns = 0;
}
