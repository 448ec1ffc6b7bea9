#include "sampler/sampler.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    THE_STREAM = 1,
    WAIT_PIECE_NS = 500000000, /* a long wait is sent in pieces */
    LEAST_PREEMPTION_NS = 5000000,
    SPIN_NS = 200000, /* a thread that is on a core stops well within this */
    WALK_TRIES = 3,
    STOP_MEMORY = 32, /* how many stops `stop_ns` is the mean of */
};

struct observed {
    struct remote_thread outside;
    struct thread_stop hold;
    char name[THREAD_NAME_SIZE];
    bool is_listed;
    bool has_stack;
    uint64_t looks;
    uint64_t time; /* up to which it is accounted for */
    struct thread_times times;
    uint64_t request_time; /* of the hold */
    uint64_t preempted_ns; /* not sent yet */
    uint64_t wait_time;    /* when the part of its wait that is not sent yet began */
    uint32_t wait_depth;   /* of that wait's stack; 0 unless the last look found it waiting */
};

static struct encoder encoder_of(struct observer *observer)
{
    return (struct encoder){&observer->ring, &observer->outside->space.memory, EVENT_FROM_OUTSIDE};
}

static void drain(struct observer *observer)
{
    for (struct ring_record record; ring_peek(&observer->ring, false, &record);) {
        event_queue_put(observer->queue, record.type, THE_STREAM, record.bytes, record.size);
        ring_consume(&observer->ring, &record);
    }
}

/* The items that it counts are those of the last walk. */
static void send_sample(struct observer *observer, const struct observed *thread,
                        struct event_sample sample)
{
    struct encoder encoder = encoder_of(observer);
    sample.tid = thread->outside.tid;
    drain(observer);
    encoder_send_sample(&encoder, &sample, observer->outside->stack.items);
    drain(observer);
}

static void send_thread(struct observer *observer, struct observed *thread, enum event_type type)
{
    struct proc_status status;
    if (proc_status(thread->outside.tid, &status))
        memcpy(thread->name, status.name, sizeof thread->name);
    struct event_thread event = {thread->outside.tid, .time = thread->time};
    memcpy(event.name, thread->name, sizeof event.name);
    event_queue_put(observer->queue, type, THE_STREAM, &event, sizeof event);
}

/* Time off the processor, from where the account stands up to `time`. */
static void account_for_wait(struct observer *observer, struct observed *thread,
                             enum sample_cause cause, size_t depth, uint64_t time)
{
    send_sample(observer, thread,
                (struct event_sample){.cause = cause,
                                      .time = thread->time,
                                      .weight_ns = time - thread->time,
                                      .count = (uint32_t)depth});
    thread->time = thread->wait_time = time;
    thread->wait_depth = (uint32_t)depth;
}

static void send_rest_of_wait(struct observer *observer, struct observed *thread)
{
    if (thread->wait_depth > 0 && thread->time > thread->wait_time)
        send_sample(observer, thread,
                    (struct event_sample){.cause = CAUSE_WAIT,
                                          .time = thread->wait_time,
                                          .weight_ns = thread->time - thread->wait_time,
                                          .shared = thread->wait_depth});
    thread->wait_time = thread->time;
}

static bool walk(struct observer *observer, struct observed *thread,
                 const struct registers *registers)
{
    uintptr_t sp = registers->value[REGISTER_SP];
    struct remote_thread *outside = &thread->outside;
    if (outside->tid != observer->target->process.pid && !stack_holds(outside->bounds, sp))
        vector_each (range, &observer->mappings)
            outside->bounds = stack_holds(*range, sp) ? *range : outside->bounds;
    struct encoder encoder = encoder_of(observer);
    return remote_walker_walk(observer->outside, outside, registers, &encoder);
}

/* A thread that is found running may only be ready to. The kernel's counts tell the two apart.
 * They include its wait for a core to stop on, so the interval does too. */
static void account_for_run(struct observer *observer, struct observed *thread,
                            struct thread_times times, uint64_t stop_time, uint64_t walk_ns)
{
    struct thread_times before = thread->times;
    thread->times = times;
    double run_ns = (double)(thread->times.run_ns - before.run_ns);
    double queued_ns = (double)(thread->times.queued_ns - before.queued_ns);
    uint64_t time = MIN(stop_time, thread->request_time + (uint64_t)queued_ns);
    uint64_t elapsed_ns = time - thread->time;
    uint64_t preempted_ns = (uint64_t)((double)elapsed_ns * queued_ns / MAX(run_ns + queued_ns, 1));

    send_sample(observer, thread,
                (struct event_sample){.cause = CAUSE_TICK,
                                      .time = time,
                                      .weight_ns = elapsed_ns - preempted_ns,
                                      .walk_ns = (uint32_t)MIN(walk_ns, UINT32_MAX),
                                      .count = (uint32_t)observer->outside->stack.count});
    thread->has_stack = true;
    thread->preempted_ns += preempted_ns;
    if (thread->preempted_ns >= LEAST_PREEMPTION_NS && !observer->takes_one) {
        thread->time = time - thread->preempted_ns;
        account_for_wait(observer, thread, CAUSE_PREEMPTED, 0, time);
        thread->preempted_ns = 0;
    }
    thread->time = time + walk_ns;
}

static void attend(struct observer *observer, struct observed *thread)
{
    struct registers registers;
    if (thread->hold.state != STOP_PENDING || !ptrace_stop_check(&thread->hold, &registers))
        return;
    uint64_t start = clock_now();
    bool is_whole = walk(observer, thread, &registers);
    /* Once it is released, the thread may take this one's core, and that time is the next look's.
     */
    struct thread_times times = thread->times;
    proc_thread_times(thread->outside.remote.pid, thread->outside.tid, &times);
    uint64_t walk_ns = clock_now() - start;
    ptrace_stop_release(&thread->hold);

    /* The first walks read the unwind tables, and say little of those to come. */
    uint64_t usual_ns = MIN(walk_ns, 4 * observer->stop_ns + SPIN_NS);
    observer->stop_ns = (observer->stop_ns * (STOP_MEMORY - 1) + usual_ns) / STOP_MEMORY;
    if (is_whole && thread->hold.state == STOP_NONE && target_is_alive(observer->target))
        account_for_run(observer, thread, times, start, walk_ns);
}

bool observer_attend(struct observer *observer)
{
    bool is_pending = false;
    vector_each (thread, &observer->threads) {
        attend(observer, thread);
        is_pending |= thread->hold.state == STOP_PENDING;
    }
    return is_pending;
}

/* To sleep until it has stopped would keep it waiting for this thread to wake. */
static void look_at_running(struct observer *observer, struct observed *thread)
{
    remote_memory_refresh(&thread->outside.remote);
    thread->request_time = clock_now();
    if (!ptrace_stop_request(&thread->hold, thread->outside.tid))
        return;
    while (observer_attend(observer) && thread->hold.state == STOP_PENDING &&
           clock_now() < thread->request_time + SPIN_NS)
        sched_yield();
}

/* A walk that the thread's waking may have spoilt is thrown away, with what it remembered. */
static void look_at_blocked(struct observer *observer, struct observed *thread,
                            struct registers *registers)
{
    pid_t pid = thread->outside.remote.pid;
    pid_t tid = thread->outside.tid;
    uint64_t time = clock_now();
    for (int i = 0; i < WALK_TRIES; i++) {
        struct thread_times before = thread->times;
        bool is_whole = walk(observer, thread, registers);
        if (!proc_thread_times(pid, tid, &thread->times))
            break;
        if (is_whole && !thread_has_moved(&before, &thread->times)) {
            account_for_wait(observer, thread, CAUSE_WAIT, observer->outside->stack.count, time);
            thread->has_stack = true;
            return;
        }
        if (observer->outside->r)
            walker_invalidate(observer->outside->r);
        if (proc_thread_state(pid, tid, registers) != THREAD_BLOCKED)
            break;
    }
    if (!observer->takes_one)
        account_for_wait(observer, thread, CAUSE_WAIT_UNSEEN, 0, time);
}

/* This process was suspended, or the thread could not be stopped for a while. */
static void account_for_gap(struct observer *observer, struct observed *thread, uint64_t run_ns,
                            uint64_t time)
{
    struct event_unsampled event = {thread->outside.tid, time, MIN(run_ns, time - thread->time)};
    event_queue_put(observer->queue, EVENT_UNSAMPLED, THE_STREAM, &event, sizeof event);
    thread->time += event.cpu_ns;
    account_for_wait(observer, thread, CAUSE_WAIT_UNSEEN, 0, time);
}

static void look(struct observer *observer, struct observed *thread)
{
    pid_t pid = thread->outside.remote.pid;
    struct thread_times times;
    if (thread->hold.state != STOP_NONE || (observer->takes_one && thread->has_stack) ||
        !proc_thread_times(pid, thread->outside.tid, &times))
        return;

    /* A thread often takes its name just after it starts. */
    if (++thread->looks == 2)
        send_thread(observer, thread, EVENT_THREAD_NAME);
    uint64_t now = clock_now();
    if (thread->wait_depth > 0 && !thread_has_moved(&thread->times, &times)) {
        thread->time = now;
        if (now - thread->wait_time >= WAIT_PIECE_NS)
            send_rest_of_wait(observer, thread);
        return;
    }
    send_rest_of_wait(observer, thread);
    thread->wait_depth = 0;
    if (now - thread->time > observer->patience_ns) {
        account_for_gap(observer, thread, times.run_ns - thread->times.run_ns, now);
        thread->times = times;
        return;
    }

    struct registers registers;
    enum thread_state state = proc_thread_state(pid, thread->outside.tid, &registers);
    if (state == THREAD_RUNNING) {
        look_at_running(observer, thread);
    } else if (state == THREAD_BLOCKED) {
        thread->times = times;
        look_at_blocked(observer, thread, &registers);
    }
}

static void add_thread(struct observer *observer, pid_t tid)
{
    pid_t pid = observer->target->process.pid;
    struct observed thread = {{tid, .remote.pid = pid}, .is_listed = true, .time = observer->time};
    if (tid == pid)
        thread.outside.bounds = observer->target->map.stack;
    proc_thread_times(pid, tid, &thread.times);
    send_thread(observer, &thread, EVENT_THREAD_START);
    vector_push(&observer->threads, thread);
}

static void end_thread(struct observer *observer, struct observed *thread)
{
    send_rest_of_wait(observer, thread);
    if (observer->takes_one && thread->is_listed && !thread->has_stack)
        account_for_wait(observer, thread, CAUSE_WAIT_UNSEEN, 0, clock_now());
    thread->time = clock_now();
    send_thread(observer, thread, EVENT_THREAD_END);
    remote_memory_deinit(&thread->outside.remote);
}

/* The kernel lists threads in the order that they were made, as they are kept here. */
static void update_threads(struct observer *observer)
{
    pid_t pid = observer->target->process.pid;
    size_t known = observer->threads.count;
    size_t next = 0;
    proc_list_threads(pid, &observer->tids);
    vector_each (thread, &observer->threads)
        thread->is_listed = thread->hold.state != STOP_NONE;
    vector_each (tid, &observer->tids) {
        size_t tried = 0;
        while (tried < known && observer->threads.items[next].outside.tid != *tid) {
            next = (next + 1) % known;
            tried++;
        }
        if (tried < known)
            observer->threads.items[next].is_listed = true;
        else
            add_thread(observer, *tid);
    }
    if (observer->threads.count > known)
        proc_mappings(pid, &observer->mappings);

    size_t kept = 0;
    vector_each (thread, &observer->threads) {
        if (thread->is_listed)
            observer->threads.items[kept++] = *thread;
        else
            end_thread(observer, thread);
    }
    observer->threads.count = kept;
}

struct error *observer_init(struct observer *observer, const struct target *target,
                            struct event_queue *queue)
{
    *observer = (struct observer){target, queue, .time = clock_now(), .patience_ns = UINT64_MAX};
    int fd = ring_create();
    bool has_ring = fd >= 0 && ring_map(&observer->ring, fd);
    struct error *error =
        has_ring ? NULL
                 : error_failure("cannot make a buffer for the samples: %s", strerror(errno));
    if (fd >= 0)
        close(fd);
    if (error)
        return error;

    observer->workspace = heap_pages(sizeof *observer->workspace);
    observer->outside = remote_walker_create(target->process.pid, &target->map, &target->internals,
                                             observer->workspace);
    event_queue_put(queue, ENTRY_PROCESS, THE_STREAM, &target->process, sizeof target->process);
    if (target->problem)
        event_queue_note(queue, "%s", target->problem);
    update_threads(observer);
    return NULL;
}

void observer_look(struct observer *observer)
{
    uint64_t time = clock_now();
    update_threads(observer);
    vector_each (thread, &observer->threads) {
        look(observer, thread);
        if (thread->wait_depth == 0 || thread->wait_time == thread->time)
            observer_attend(observer);
    }
    observer->time = time;
}

bool observer_has_seen_all(const struct observer *observer)
{
    vector_each (thread, &observer->threads)
        if (!thread->has_stack)
            return false;
    return true;
}

void observer_finish(struct observer *observer)
{
    vector_each (thread, &observer->threads)
        end_thread(observer, thread);
    struct entry_process_end end = {clock_now()};
    event_queue_put(observer->queue, ENTRY_PROCESS_END, THE_STREAM, &end, sizeof end);
    remote_walker_destroy(observer->outside);
    heap_free_pages(observer->workspace, sizeof *observer->workspace);
    ring_unmap(&observer->ring);
    vector_deinit(&observer->threads);
    vector_deinit(&observer->tids);
    vector_deinit(&observer->mappings);
}
