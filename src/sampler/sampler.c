#include "sampler/sampler.h"

#include "base/rates.h"
#include "os/os.h"

enum {
    /* A long wait is sent in pieces. */
    PIECE_NS = 10 * WATCH_INTERVAL_NS,
    LONG_PIECE_NS = 500000000,
    /* Waiting that no look has found within this long was too short to be found, or is time that a
     * virtual machine's host took. */
    OVERDUE_NS = 5 * WATCH_INTERVAL_NS,
    /* The first walk costs the most, and many processes are over sooner than this. */
    FIRST_WALK_DELAY_NS = 3 * WATCH_INTERVAL_NS,
    WALK_REST_FACTOR = 10,
    WALK_TRIES = 3,
    LEAST_PIECE_NS = 4000000,
    SPIN_NS = 200000,       /* a thread that is on a core stops well within this */
    MOST_UNFAIR_STOPS = 50, /* in a row; then a biased sample is better than none */
    STOP_MEMORY = 32,       /* how many stops `stop_ns` is the mean of */
};

struct sampled_thread {
    struct remote_thread remote;
    char name[THREAD_NAME_SIZE];
    uint64_t looks;
    bool is_listed;
    bool is_dead;
    bool has_had_stack;

    uint64_t time; /* of the last look, when the system's counts were these: */
    struct thread_times times;
    /* A little too much while the thread runs, since its count lags by up to a tick. */
    int64_t uncharged_ns;
    int64_t queued_ns;     /* the part of that which was spent ready to run */
    int64_t earlier_ns;    /* the part that is too old to be the current wait's */
    uint32_t wait_depth;   /* of the stack that was last sent, if the last look found it there */
    uint32_t wait_region;  /* likewise */
    bool was_walk_put_off; /* it was found blocked when it was too soon for a walk */

    struct thread_stop stop;
    struct thread_times times_before_stop; /* at the look before the one that asked for it */
    uint64_t displaced_time; /* from when the look may itself have kept the thread from its core */
    uint64_t pending_time;   /* when the thread was last seen not to have stopped */
    uint32_t run_depth;      /* of the stack that was last sent for CPU time */
    uint32_t unfair_stops;
    int64_t unplaced_ns; /* the CPU time of those, which goes to the next fair one */
};

static bool has_agent(const struct sampler *sampler)
{
    return sampler->mode == SAMPLER_WAITS;
}

static bool read_times(const struct sampler *sampler, const struct sampled_thread *thread,
                       struct thread_times *times)
{
    return sampler->target.operations->thread_times(sampler->target.pid, thread->remote.tid, times);
}

static enum thread_state read_state(const struct sampler *sampler,
                                    const struct sampled_thread *thread,
                                    struct registers *registers)
{
    return sampler->target.operations->thread_state(sampler->target.pid, thread->remote.tid,
                                                    registers);
}

static bool has_run(const struct thread_times *before, const struct thread_times *after)
{
    return after->run_ns != before->run_ns || after->turns != before->turns;
}

static struct encoder encoder_of(const struct sampler *sampler)
{
    return (struct encoder){sampler->sink, sampler->walker ? &sampler->walker->space.memory : NULL,
                            EVENT_FROM_OUTSIDE};
}

enum stack_choice { STACK_NONE, STACK_SAME, STACK_NEW };

/* Sends the oldest `ns` of the uncharged time. What the sink refuses stays uncharged. */
static bool charge(struct sampler *sampler, struct sampled_thread *thread,
                   struct event_sample sample, enum stack_choice choice, int64_t ns)
{
    struct item_buffer stack =
        choice == STACK_NEW ? sampler->walker->stack : (struct item_buffer){0};
    sample.tid = thread->remote.tid;
    sample.time =
        FIRST_OF(sample.time, thread->time - (uint64_t)(thread->uncharged_ns - thread->earlier_ns));
    sample.weight_ns = (uint64_t)ns;
    sample.shared = choice == STACK_SAME ? thread->wait_depth : 0;
    sample.count = (uint32_t)stack.count;
    sample.region = choice == STACK_SAME ? thread->wait_region
                    : sampler->region    ? *sampler->region
                                         : 0;
    struct encoder encoder = encoder_of(sampler);
    if (ns <= 0 || !encoder_send_sample(&encoder, &sample, stack.items))
        return false;
    thread->uncharged_ns -= ns;
    thread->has_had_stack |= choice == STACK_NEW;
    if (choice == STACK_NEW && sample.cause == CAUSE_WAIT) {
        thread->wait_depth = sample.count;
        thread->wait_region = sample.region;
    }
    return true;
}

static bool charge_wait(struct sampler *sampler, struct sampled_thread *thread,
                        enum sample_cause cause, enum stack_choice choice, int64_t ns)
{
    return charge(sampler, thread, (struct event_sample){.cause = cause}, choice, ns);
}

static int64_t blocked_ns(const struct sampled_thread *thread)
{
    return thread->uncharged_ns - thread->queued_ns - thread->earlier_ns;
}

static void charge_preemption(struct sampler *sampler, struct sampled_thread *thread)
{
    thread->queued_ns = MIN(thread->queued_ns, MAX(thread->uncharged_ns, 0));
    if (thread->queued_ns >= LEAST_PIECE_NS && sampler->mode != SAMPLER_SNAPSHOT &&
        charge_wait(sampler, thread, CAUSE_PREEMPTED, STACK_NONE, thread->queued_ns))
        thread->queued_ns = 0;
}

/* Charges the time that has no stack of its own, but for `kept_ns` that a later look may place. */
static void charge_unseen(struct sampler *sampler, struct sampled_thread *thread, int64_t kept_ns)
{
    thread->earlier_ns = 0;
    charge_preemption(sampler, thread);
    int64_t overdue_ns = blocked_ns(thread) - (sampler->is_forbidden ? 0 : kept_ns);
    if (overdue_ns >= LEAST_PIECE_NS || !has_agent(sampler))
        charge_wait(sampler, thread, sampler->is_forbidden ? CAUSE_WAIT : CAUSE_WAIT_UNSEEN,
                    STACK_NONE, overdue_ns);
}

static bool walk(struct sampler *sampler, struct sampled_thread *thread,
                 const struct registers *registers)
{
    uintptr_t sp = registers->value[REGISTER_SP];
    struct remote_thread *remote = &thread->remote;
    if (remote->tid != sampler->target.pid && !stack_holds(remote->bounds, sp))
        vector_each (range, &sampler->mappings)
            remote->bounds = stack_holds(*range, sp) ? *range : remote->bounds;
    if (!sampler->walker)
        sampler->walker = remote_walker_create(sampler->target.pid, &sampler->map,
                                               &sampler->internals, sampler->workspace);
    struct encoder encoder = encoder_of(sampler);
    return remote_walker_walk(sampler->walker, remote, registers, &encoder);
}

/* A walk that the thread's waking may have spoilt is thrown away, with what it remembered. Beside
 * an agent, walks are rationed, and the counts must stay those of the look. */
static bool walk_blocked(struct sampler *sampler, struct sampled_thread *thread,
                         struct registers *registers)
{
    for (int tries = 1;; tries++) {
        uint64_t start_ns = clock_thread_cpu();
        bool is_whole = walk(sampler, thread, registers);
        if (has_agent(sampler)) {
            sampler->next_walk_time =
                thread->time + WALK_REST_FACTOR * (clock_thread_cpu() - start_ns);
            sampler->is_forbidden = thread->remote.memory.is_forbidden;
        }
        struct thread_times times = {0};
        if (read_times(sampler, thread, &times) && !has_run(&thread->times, &times))
            return is_whole;
        if (sampler->walker->r)
            walker_invalidate(sampler->walker->r);
        if (has_agent(sampler) || tries == WALK_TRIES ||
            read_state(sampler, thread, registers) != THREAD_BLOCKED)
            return false;
        thread->times = times;
    }
}

/* `older_ns` was uncharged already before this look. */
static void sample_blocked(struct sampler *sampler, struct sampled_thread *thread,
                           struct registers *registers, int64_t older_ns)
{
    if (blocked_ns(thread) <= 0 || !walk_blocked(sampler, thread, registers))
        return;
    /* Short waits leave one interval uncharged, on average, for each that is found. */
    if (has_agent(sampler) && !thread->was_walk_put_off)
        thread->earlier_ns = MAX(MIN(older_ns, blocked_ns(thread)) - WATCH_INTERVAL_NS, 0);
    charge_wait(sampler, thread, CAUSE_WAIT, STACK_NEW, blocked_ns(thread));
}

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
        if (charge(sampler, thread, sample, STACK_NEW, cpu_ns + thread->unplaced_ns))
            thread->run_depth = (uint32_t)sampler->walker->stack.count;
        thread->unplaced_ns = thread->unfair_stops = 0;
    } else {
        thread->uncharged_ns -= cpu_ns;
        thread->unplaced_ns += cpu_ns;
        thread->unfair_stops++;
    }
    charge_preemption(sampler, thread);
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
    bool is_whole = !is_fair || walk(sampler, thread, &registers);
    /* Once it is resumed, the thread may take this one's core, and that time is the next look's. */
    read_times(sampler, thread, &thread->times);
    uint64_t walk_ns = clock_now() - start;
    operations->resume(&thread->stop);

    /* The first walks read the unwind tables, and say little of those to come. */
    uint64_t usual_ns = MIN(walk_ns, 4 * sampler->stop_ns + SPIN_NS);
    sampler->stop_ns = (sampler->stop_ns * (STOP_MEMORY - 1) + usual_ns) / STOP_MEMORY;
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

/* To sleep until it has stopped would keep it waiting for this thread to wake. */
static void sample_running(struct sampler *sampler, struct sampled_thread *thread)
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

static bool send_unsampled(struct sampler *sampler, struct sampled_thread *thread, uint64_t ns)
{
    struct encoder encoder = encoder_of(sampler);
    struct event_unsampled event = {thread->remote.tid, thread->time, ns};
    return encoder_send(&encoder, EVENT_UNSAMPLED, &event, sizeof event);
}

/* Once a thread has stopped running, its last sample is nearer to that time than its next will be.
 */
static void settle_unplaced(struct sampler *sampler, struct sampled_thread *thread)
{
    struct encoder encoder = encoder_of(sampler);
    struct event_sample again = {.tid = thread->remote.tid,
                                 .cause = CAUSE_TICK,
                                 .time = thread->time,
                                 .weight_ns = (uint64_t)thread->unplaced_ns,
                                 .shared = thread->run_depth};
    if (thread->unplaced_ns > 0 &&
        (thread->run_depth > 0 ? encoder_send_sample(&encoder, &again, NULL)
                               : send_unsampled(sampler, thread, again.weight_ns)))
        thread->unplaced_ns = 0;
}

/* This process was suspended, or the thread could not be stopped for a while. */
static void charge_gap(struct sampler *sampler, struct sampled_thread *thread, uint64_t run_ns)
{
    uint64_t ns = MIN(run_ns, (uint64_t)blocked_ns(thread));
    if (send_unsampled(sampler, thread, ns))
        thread->uncharged_ns -= (int64_t)ns;
    charge_unseen(sampler, thread, 0);
}

/* For a thread that has run since the last look, or whose stack is not known. */
static void find_thread(struct sampler *sampler, struct sampled_thread *thread,
                        const struct thread_times *before, int64_t older_ns)
{
    struct registers registers;
    enum thread_state state =
        sampler->is_forbidden ? THREAD_HIDDEN : read_state(sampler, thread, &registers);
    thread->is_dead = state == THREAD_DEAD;
    sampler->is_forbidden = state == THREAD_HIDDEN && has_agent(sampler);
    /* By the system's count, the wait that has just ended had all that is not the new one's. */
    if (thread->wait_depth > 0)
        charge_wait(sampler, thread, CAUSE_WAIT, STACK_SAME,
                    state != THREAD_BLOCKED && has_agent(sampler) ? blocked_ns(thread) : older_ns);
    thread->wait_depth = 0;
    thread->earlier_ns = 0;

    if (thread->time < sampler->next_walk_time) {
        thread->was_walk_put_off |= state == THREAD_BLOCKED;
        return;
    }
    if (sampler->gap_limit_ns != 0 && blocked_ns(thread) > (int64_t)sampler->gap_limit_ns) {
        charge_gap(sampler, thread, thread->times.run_ns - before->run_ns);
    } else if (state == THREAD_BLOCKED) {
        settle_unplaced(sampler, thread);
        sample_blocked(sampler, thread, &registers, older_ns);
    } else if (state == THREAD_RUNNING && !has_agent(sampler)) {
        thread->times_before_stop = *before;
        sample_running(sampler, thread);
    }
    thread->was_walk_put_off = false;
    if (thread->wait_depth == 0 && has_agent(sampler))
        charge_unseen(sampler, thread, OVERDUE_NS);
    else if (thread->wait_depth == 0 && state == THREAD_BLOCKED && sampler->mode == SAMPLER_ALL)
        charge_unseen(sampler, thread, 0);
}

/* An agent tells of its own threads. */
static void send_thread(struct sampler *sampler, struct sampled_thread *thread,
                        enum event_type type)
{
    if (has_agent(sampler))
        return;
    sampler->target.operations->thread_name(thread->remote.tid, thread->name);
    struct event_thread event = {thread->remote.tid, .time = thread->time};
    memcpy(event.name, thread->name, sizeof event.name);
    struct encoder encoder = encoder_of(sampler);
    encoder_send(&encoder, type, &event, sizeof event);
}

static void look(struct sampler *sampler, struct sampled_thread *thread)
{
    struct thread_times before = thread->times;
    if (thread->is_dead || thread->stop.state != STOP_NONE ||
        (sampler->mode == SAMPLER_SNAPSHOT && thread->has_had_stack) ||
        !read_times(sampler, thread, &thread->times))
        return;
    /* A thread often takes its name just after it starts. */
    if (++thread->looks == 2)
        send_thread(sampler, thread, EVENT_THREAD_NAME);

    int64_t older_ns = blocked_ns(thread);
    uint64_t now = clock_now();
    thread->uncharged_ns += (int64_t)(now - thread->time);
    thread->time = now;
    if (has_agent(sampler)) {
        thread->uncharged_ns -= (int64_t)(thread->times.run_ns - before.run_ns);
        thread->queued_ns += (int64_t)(thread->times.queued_ns - before.queued_ns);
    }
    if (thread->wait_depth == 0 || has_run(&before, &thread->times)) {
        find_thread(sampler, thread, &before, older_ns);
        sampler_poll_stops(sampler);
    } else if (blocked_ns(thread) >= (has_agent(sampler) ? PIECE_NS : LONG_PIECE_NS)) {
        charge_wait(sampler, thread, CAUSE_WAIT, STACK_SAME, blocked_ns(thread));
    }
}

static void add_thread(struct sampler *sampler, int32_t tid)
{
    struct sampled_thread thread = {
        {tid, .memory.target = sampler->target}, .is_listed = true, .time = sampler->time};
    if (tid == sampler->target.pid)
        thread.remote.bounds = sampler->map.stack;
    thread.is_dead = !read_times(sampler, &thread, &thread.times);
    send_thread(sampler, &thread, EVENT_THREAD_START);
    vector_push(&sampler->threads, thread);
}

/* Beside an agent, it is taken to have ended halfway between the last look and `time`. */
static void end_thread(struct sampler *sampler, struct sampled_thread *thread, uint64_t time)
{
    uint64_t since_ns = MAX(time, thread->time) - thread->time;
    bool is_unseen =
        sampler->mode == SAMPLER_SNAPSHOT && thread->is_listed && !thread->has_had_stack;
    if ((thread->wait_depth > 0 && has_agent(sampler)) || is_unseen) {
        thread->uncharged_ns += (int64_t)since_ns / 2 + 1;
        thread->time += since_ns;
    }
    if (thread->wait_depth > 0)
        charge_wait(sampler, thread, CAUSE_WAIT, STACK_SAME, blocked_ns(thread));
    if (has_agent(sampler) || is_unseen)
        charge_unseen(sampler, thread, 0);
    settle_unplaced(sampler, thread);
    thread->time = MAX(time, thread->time);
    send_thread(sampler, thread, EVENT_THREAD_END);
    remote_memory_deinit(&thread->remote.memory);
}

/* The system lists threads in the order that they were made, as they are kept here. */
static void update_threads(struct sampler *sampler)
{
    const struct target *target = &sampler->target;
    size_t known = sampler->threads.count;
    size_t next = 0;
    target->operations->list_threads(target->pid, &sampler->tids);
    vector_each (thread, &sampler->threads)
        thread->is_listed = thread->stop.state != STOP_NONE;
    vector_each (tid, &sampler->tids) {
        size_t tried = 0;
        for (; tried < known && sampler->threads.items[next].remote.tid != *tid; tried++)
            next = (next + 1) % known;
        if (tried < known)
            sampler->threads.items[next].is_listed = true;
        else
            add_thread(sampler, *tid);
    }
    if (sampler->threads.count > known)
        target->operations->list_mappings(target->pid, &sampler->mappings);

    size_t kept = 0;
    vector_each (thread, &sampler->threads) {
        if (thread->is_listed)
            sampler->threads.items[kept++] = *thread;
        else
            end_thread(sampler, thread, clock_now());
    }
    sampler->threads.count = kept;
}

void sampler_start(struct sampler *sampler)
{
    sampler->time = clock_now();
    sampler->next_walk_time = has_agent(sampler) ? sampler->time + FIRST_WALK_DELAY_NS : 0;
    if (has_agent(sampler))
        add_thread(sampler, sampler->target.pid);
    else
        update_threads(sampler);
}

void sampler_look(struct sampler *sampler)
{
    uint64_t time = clock_now();
    if (!has_agent(sampler))
        update_threads(sampler);
    vector_each (thread, &sampler->threads)
        look(sampler, thread);
    sampler->time = time;
}

void sampler_skip(struct sampler *sampler)
{
    vector_each (thread, &sampler->threads) {
        read_times(sampler, thread, &thread->times);
        thread->time = clock_now();
        thread->uncharged_ns = thread->queued_ns = thread->earlier_ns = 0;
        thread->wait_depth = 0;
    }
}

bool sampler_has_seen_all(const struct sampler *sampler)
{
    vector_each (thread, &sampler->threads)
        if (!thread->has_had_stack)
            return false;
    return true;
}

void sampler_forget_libraries(struct sampler *sampler)
{
    if (sampler->walker)
        modules_invalidate(&sampler->walker->space.modules);
}

void sampler_finish(struct sampler *sampler, uint64_t time)
{
    vector_each (thread, &sampler->threads)
        end_thread(sampler, thread, time);
    if (sampler->walker)
        remote_walker_destroy(sampler->walker);
    vector_deinit(&sampler->threads);
    vector_deinit(&sampler->tids);
    vector_deinit(&sampler->mappings);
}
