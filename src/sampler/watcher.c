#include "sampler/watcher.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/rates.h"

enum {
    /* A long wait is sent in pieces. */
    PIECE_NS = 10 * WATCH_INTERVAL_NS,
    /* A debt beyond this is from waits too short to be found, or from a virtual machine's host. */
    PATIENCE_NS = 5 * WATCH_INTERVAL_NS,
    /* The first walk costs the most, and many processes are over sooner than this. */
    INFANCY_NS = 3 * WATCH_INTERVAL_NS,
    REST_FACTOR = 10,
};

enum stack_choice { STACK_NONE, STACK_SAME, STACK_NEW };

bool watcher_init(struct watcher *watcher, pid_t pid, struct ring ring,
                  const struct process_map *map, struct remote_workspace *workspace)
{
    uint64_t now = clock_now();
    *watcher = (struct watcher){pid,
                                ring,
                                *map,
                                workspace,
                                .thread = {pid, map->stack, {pid}},
                                .time = now,
                                .rest_until = now + INFANCY_NS};
    watcher->is_dead = !proc_thread_times(pid, pid, &watcher->times);
    return !watcher->is_dead || proc_thread_times(getpid(), getpid(), &watcher->times);
}

static struct encoder encoder_of(struct watcher *watcher)
{
    return (struct encoder){&watcher->ring,
                            watcher->outside ? &watcher->outside->space.memory : NULL,
                            EVENT_FROM_OUTSIDE};
}

/* Sends the oldest `ns` of the debt. What a full ring refuses is still owed. */
static bool pay(struct watcher *watcher, enum sample_cause cause, enum stack_choice choice,
                int64_t ns)
{
    struct item_buffer stack =
        choice == STACK_NONE ? (struct item_buffer){0} : watcher->outside->stack;
    struct event_sample sample = {
        watcher->pid,
        cause,
        .time = watcher->time - (uint64_t)(watcher->carried_ns - watcher->held_ns),
        .weight_ns = (uint64_t)ns,
        .shared = choice == STACK_SAME ? (uint32_t)stack.count : 0,
        .count = choice == STACK_NEW ? (uint32_t)stack.count : 0,
        .region = choice == STACK_SAME ? watcher->region : watcher->ring.header->main_region,
    };
    struct encoder encoder = encoder_of(watcher);
    if (ns <= 0 || !encoder_send_sample(&encoder, &sample, stack.items))
        return false;
    watcher->carried_ns -= ns;
    watcher->region = choice == STACK_NEW ? sample.region : watcher->region;
    return true;
}

static int64_t blocked_ns(const struct watcher *watcher)
{
    return watcher->carried_ns - watcher->queued_ns - watcher->held_ns;
}

/* A walk that the thread's waking may have spoilt is thrown away, with what it remembered. */
static bool walk(struct watcher *watcher, const struct registers *registers)
{
    if (!watcher->outside)
        watcher->outside = remote_walker_create(watcher->pid, &watcher->map,
                                                &watcher->ring.header->r, watcher->workspace);
    struct encoder encoder = encoder_of(watcher);
    uint64_t start_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
    bool is_whole = remote_walker_walk(watcher->outside, &watcher->thread, registers, &encoder);
    watcher->rest_until =
        watcher->time + REST_FACTOR * (clock_read(CLOCK_THREAD_CPUTIME_ID) - start_ns);
    watcher->is_forbidden = watcher->thread.remote.is_forbidden;
    struct thread_times times;
    if (proc_thread_times(watcher->pid, watcher->pid, &times) &&
        !thread_has_moved(&watcher->times, &times))
        return is_whole;
    if (watcher->outside->r)
        walker_invalidate(watcher->outside->r);
    return false;
}

/* Pays for time that has no stack of its own, once there is at least `least_ns` of it. */
static void settle(struct watcher *watcher, int64_t least_ns, int64_t patience_ns)
{
    watcher->held_ns = 0;
    watcher->queued_ns = MIN(watcher->queued_ns, MAX(watcher->carried_ns, 0));
    if (watcher->queued_ns >= least_ns &&
        pay(watcher, CAUSE_PREEMPTED, STACK_NONE, watcher->queued_ns))
        watcher->queued_ns = 0;
    int64_t overdue_ns = blocked_ns(watcher) - (watcher->is_forbidden ? 0 : patience_ns);
    if (overdue_ns >= least_ns)
        pay(watcher, watcher->is_forbidden ? CAUSE_WAIT : CAUSE_WAIT_UNSEEN, STACK_NONE,
            overdue_ns);
}

/* `older_ns` is what was owed before this look. */
static void find_again(struct watcher *watcher, int64_t older_ns)
{
    struct registers registers;
    enum thread_state state = watcher->is_forbidden
                                  ? THREAD_HIDDEN
                                  : proc_thread_state(watcher->pid, watcher->pid, &registers);
    watcher->is_dead = state == THREAD_DEAD;
    watcher->is_forbidden = state == THREAD_HIDDEN;
    if (watcher->knows_stack)
        pay(watcher, CAUSE_WAIT, STACK_SAME,
            state == THREAD_BLOCKED ? older_ns : blocked_ns(watcher));
    watcher->knows_stack = false;
    watcher->held_ns = 0;
    if (watcher->time < watcher->rest_until) {
        watcher->has_rested |= state == THREAD_BLOCKED;
        return;
    }
    if (state == THREAD_BLOCKED && blocked_ns(watcher) > 0 && walk(watcher, &registers)) {
        /* Short waits leave a debt of one interval, on average, for each that is found. */
        if (!watcher->has_rested)
            watcher->held_ns = MAX(MIN(older_ns, blocked_ns(watcher)) - WATCH_INTERVAL_NS, 0);
        watcher->knows_stack = pay(watcher, CAUSE_WAIT, STACK_NEW, blocked_ns(watcher));
    }
    watcher->has_rested = false;
    if (!watcher->knows_stack)
        settle(watcher, WATCH_INTERVAL_NS, PATIENCE_NS);
}

void watcher_look(struct watcher *watcher)
{
    struct thread_times before = watcher->times;
    if (watcher->is_dead || !proc_thread_times(watcher->pid, watcher->pid, &watcher->times))
        return;
    int64_t older_ns = blocked_ns(watcher);
    uint64_t now = clock_now();
    watcher->carried_ns += (int64_t)(now - watcher->time - (watcher->times.run_ns - before.run_ns));
    watcher->queued_ns += (int64_t)(watcher->times.queued_ns - before.queued_ns);
    watcher->time = now;
    if (!watcher->knows_stack || thread_has_moved(&before, &watcher->times))
        find_again(watcher, older_ns);
    else if (blocked_ns(watcher) >= PIECE_NS)
        pay(watcher, CAUSE_WAIT, STACK_SAME, blocked_ns(watcher));
}

void watcher_skip(struct watcher *watcher)
{
    proc_thread_times(watcher->pid, watcher->pid, &watcher->times);
    watcher->time = clock_now();
    watcher->carried_ns = watcher->queued_ns = watcher->held_ns = 0;
    watcher->knows_stack = false;
}

void watcher_forget_libraries(struct watcher *watcher)
{
    if (watcher->outside)
        modules_invalidate(&watcher->outside->space.modules);
}

void watcher_finish(struct watcher *watcher, uint64_t time)
{
    if (watcher->knows_stack) {
        watcher->carried_ns += (int64_t)(MAX(time, watcher->time) - watcher->time) / 2;
        watcher->time = MAX(time, watcher->time);
        pay(watcher, CAUSE_WAIT, STACK_SAME, blocked_ns(watcher));
    }
    settle(watcher, (int64_t)clock_tick(), 0);
    if (watcher->outside)
        remote_walker_destroy(watcher->outside);
    remote_memory_deinit(&watcher->thread.remote);
}
