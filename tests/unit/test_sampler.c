/* The outside sampler, on a target that is no process: all that another system has to supply. */
#include "events/event_queue.h"
#include "os/os.h"
#include "sampler/sampler.h"
#include "testing.h"

enum { SLEEPER = 100, RUNNER = 101, LOOKS = 20 };

static struct fake {
    bool has_runner;
    uint64_t run_ns;
    int stops[2];
    int resumptions;
} fake;

static void list_threads(int32_t pid, pid_vector *tids)
{
    tids->count = 0;
    vector_push(tids, pid);
    if (fake.has_runner)
        vector_push(tids, RUNNER);
}

static void list_mappings(int32_t pid, range_vector *ranges)
{
    (void)pid;
    ranges->count = 0;
}

static bool thread_name(int32_t tid, char name[THREAD_NAME_SIZE])
{
    return snprintf(name, THREAD_NAME_SIZE, "thread %d", tid) > 0;
}

static bool thread_times(int32_t pid, int32_t tid, struct thread_times *times)
{
    *times = (struct thread_times){tid == pid ? 0 : (fake.run_ns += 1000)};
    return true;
}

static enum thread_state thread_state(int32_t pid, int32_t tid, struct registers *registers)
{
    *registers = (struct registers){0};
    return tid == pid ? THREAD_BLOCKED : THREAD_RUNNING;
}

/* Its memory is all zeros. */
static int read_memory(int32_t pid, const struct transfer *transfers, size_t count)
{
    (void)pid;
    for (size_t i = 0; i < count; i++)
        memset(transfers[i].bytes, 0, transfers[i].size);
    return (int)count;
}

static bool request_stop(struct thread_stop *stop, int32_t tid)
{
    fake.stops[tid - SLEEPER]++;
    *stop = (struct thread_stop){tid, STOP_PENDING};
    return true;
}

static bool check_stop(struct thread_stop *stop, struct registers *registers)
{
    *registers = (struct registers){0};
    stop->state = STOP_STOPPED;
    return true;
}

static void resume(struct thread_stop *stop)
{
    fake.resumptions++;
    stop->state = STOP_NONE;
}

struct outcome {
    uint64_t waiting_ns;
    uint64_t least_ns; /* by the clock, from after the start to before the last look */
    uint64_t most_ns;
    int cpu_samples;
    int threads_started;
    int threads_ended;
};

static void count_events(struct outcome *outcome, const struct text *events)
{
    struct cursor batch = cursor_over(events->items, events->count);
    for (struct entry entry; event_queue_next(&batch, &entry);) {
        struct event_sample sample;
        outcome->threads_started += entry.type == (EVENT_THREAD_START | EVENT_FROM_OUTSIDE);
        outcome->threads_ended += entry.type == (EVENT_THREAD_END | EVENT_FROM_OUTSIDE);
        if (entry.type != (EVENT_SAMPLE | EVENT_FROM_OUTSIDE) ||
            !cursor_copy(&entry.body, &sample, sizeof sample))
            continue;
        assert_int_equal(sample.tid, sample.cause == CAUSE_TICK ? RUNNER : SLEEPER);
        outcome->cpu_samples += sample.cause == CAUSE_TICK;
        outcome->waiting_ns += sample.cause == CAUSE_TICK ? 0 : sample.weight_ns;
    }
}

/* The second thread is there for the first half of the looks. */
static struct outcome run_sampler(enum sampler_mode mode)
{
    static const struct target_operations operations = {list_threads, list_mappings, thread_name,
                                                        thread_times, thread_state,  read_memory,
                                                        request_stop, check_stop,    resume};
    struct event_queue queue = {lock_create()};
    struct queue_sink sink = event_queue_sink(&queue, 1);
    struct sampler sampler = {
        mode, {&operations, SLEEPER}, &sink.sink, pages_create(sizeof *sampler.workspace)};
    struct outcome outcome = {0};
    fake = (struct fake){.has_runner = true};
    uint64_t before = clock_now();
    sampler_start(&sampler);
    uint64_t after = clock_now();
    for (int i = 0; i < LOOKS; i++) {
        clock_sleep(5 * NS_PER_MS);
        fake.has_runner = i < LOOKS / 2;
        outcome.least_ns = clock_now() - after;
        sampler_look(&sampler);
    }
    sampler_finish(&sampler, clock_now());
    outcome.most_ns = clock_now() - before;
    count_events(&outcome, &queue.pending);
    pages_destroy(sampler.workspace, sizeof *sampler.workspace);
    text_deinit(&sink.record);
    text_deinit(&queue.pending);
    lock_destroy(queue.lock);
    return outcome;
}

TEST(only_a_running_thread_is_stopped_and_each_stop_is_a_sample)
{
    struct outcome outcome = run_sampler(SAMPLER_ALL);
    assert_int_equal(fake.stops[0], 0);
    assert_int_equal(fake.stops[1], LOOKS / 2);
    assert_int_equal(fake.resumptions, LOOKS / 2);
    assert_int_equal(outcome.cpu_samples, LOOKS / 2);
    assert_int_equal(outcome.threads_started, 2);
    assert_int_equal(outcome.threads_ended, 2);
    assert_in_range(outcome.waiting_ns, outcome.least_ns, outcome.most_ns);
}

TEST(beside_an_agent_nothing_is_stopped_and_all_waiting_is_charged)
{
    struct outcome outcome = run_sampler(SAMPLER_WAITS);
    assert_int_equal(fake.stops[0] + fake.stops[1] + outcome.cpu_samples + outcome.threads_started,
                     0);
    assert_in_range(outcome.waiting_ns, outcome.least_ns, outcome.most_ns);
}

TEST(a_snapshot_stops_a_thread_once)
{
    assert_int_equal(run_sampler(SAMPLER_SNAPSHOT).cpu_samples, 1);
    assert_int_equal(fake.stops[1], 1);
}

/* A system like Windows, with one thread, whose count of CPU time never moves. */

static enum stop_place place;

static bool uncounted_times(int32_t pid, int32_t tid, struct thread_times *times)
{
    *times = (struct thread_times){0};
    return tid == pid;
}

static bool check_place(struct thread_stop *stop, struct registers *registers)
{
    stop->place = place;
    return check_stop(stop, registers);
}

/* Looks in turn at each of two places, and adds up the samples and their weights by cause. */
static void run_suspensions(enum stop_place first, enum stop_place second, int counts[],
                            uint64_t ns[])
{
    static const struct target_operations operations = {list_threads,    list_mappings, thread_name,
                                                        uncounted_times, NULL,          read_memory,
                                                        request_stop,    check_place,   resume};
    struct event_queue queue = {lock_create()};
    struct queue_sink sink = event_queue_sink(&queue, 1);
    struct sampler sampler = {
        SAMPLER_ALL, {&operations, SLEEPER}, &sink.sink, pages_create(sizeof *sampler.workspace)};
    fake = (struct fake){0};
    sampler_start(&sampler);
    for (int i = 0; i < LOOKS; i++) {
        clock_sleep(5 * NS_PER_MS);
        place = i % 2 ? second : first;
        sampler_look(&sampler);
    }
    sampler_finish(&sampler, clock_now());
    assert_int_equal(fake.resumptions, LOOKS);
    struct cursor batch = cursor_over(queue.pending.items, queue.pending.count);
    struct event_sample sample;
    for (struct entry entry; event_queue_next(&batch, &entry);)
        if (entry.type == (EVENT_SAMPLE | EVENT_FROM_OUTSIDE) &&
            cursor_copy(&entry.body, &sample, sizeof sample)) {
            counts[sample.cause]++;
            ns[sample.cause] += sample.weight_ns;
        }
    pages_destroy(sampler.workspace, sizeof *sampler.workspace);
    text_deinit(&sink.record);
    text_deinit(&queue.pending);
    lock_destroy(queue.lock);
}

enum { CAUSE_COUNT = CAUSE_PREEMPTED + 1 };

TEST(a_thread_in_code_that_the_system_does_not_count_has_no_core)
{
    int counts[CAUSE_COUNT] = {0};
    uint64_t ns[CAUSE_COUNT] = {0};
    run_suspensions(PLACE_CODE, PLACE_CODE, counts, ns);
    assert_int_equal(ns[CAUSE_TICK], 32 * NS_PER_MS);
    assert_true(ns[CAUSE_PREEMPTED] >= 60 * NS_PER_MS);
    assert_int_equal(counts[CAUSE_WAIT], 0);
}

TEST(work_between_sleeps_is_cpu_time_though_no_tick_sees_it)
{
    int counts[CAUSE_COUNT] = {0};
    uint64_t ns[CAUSE_COUNT] = {0};
    run_suspensions(PLACE_WAIT, PLACE_CODE, counts, ns);
    assert_int_equal(counts[CAUSE_TICK], LOOKS / 2);
    assert_int_equal(counts[CAUSE_WAIT], LOOKS / 2);
}

TEST(a_system_call_that_is_not_counted_is_a_wait)
{
    int counts[CAUSE_COUNT] = {0};
    uint64_t ns[CAUSE_COUNT] = {0};
    run_suspensions(PLACE_SYSTEM_CALL, PLACE_SYSTEM_CALL, counts, ns);
    assert_int_equal(counts[CAUSE_TICK] + counts[CAUSE_PREEMPTED], 0);
    assert_true(ns[CAUSE_WAIT] >= 100 * NS_PER_MS);
}

RUN_TESTS(CASE(a_thread_in_code_that_the_system_does_not_count_has_no_core),
          CASE(work_between_sleeps_is_cpu_time_though_no_tick_sees_it),
          CASE(a_system_call_that_is_not_counted_is_a_wait),
          CASE(only_a_running_thread_is_stopped_and_each_stop_is_a_sample),
          CASE(beside_an_agent_nothing_is_stopped_and_all_waiting_is_charged),
          CASE(a_snapshot_stops_a_thread_once))
