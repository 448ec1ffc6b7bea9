/* Two threads: this one collects from the agents and must answer them at once; the other resolves
 * names and writes the file, which can take seconds for a large library or a slow disk. */
#include "record/recorder.h"

#include <errno.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/version.h"
#include "record/child.h"
#include "record/collector.h"
#include "record/decoder.h"
#include "record/environment.h"
#include "record/output.h"
#include "record/rate.h"

enum { LOOKS_A_DRAIN = 3 };

#define LONGEST_INTERVAL_NS (100 * NS_PER_MS)
#define COMMIT_INTERVAL_NS (2 * NS_PER_SECOND)

struct recorder {
    const struct recording *recording;
    struct output output;
    patterns patterns;
    struct text counted;
    struct journal journal;
    struct collector collector;
    struct decoder decoder;
    struct rate_plan plan;
    struct child child;
    struct utsname machine;
    char started[sizeof "2000-01-01T00:00:00Z"];
};

static void plan_rate(struct recorder *recorder)
{
    recorder->plan = rate_plan_create(recorder->recording->rate_hz);
    recorder->collector.perf_period_ns = recorder->plan.perf_period_ns;
    recorder->decoder.run.perf = recorder->plan.perf;
    recorder->decoder.run.rate_limit = recorder->plan.limit;
}

static void *decode(void *state)
{
    struct recorder *recorder = state;
    struct decoder *decoder = &recorder->decoder;
    decoder_commit(decoder);
    if (recorder->recording->arguments)
        plan_rate(recorder);

    struct text batch = {0};
    while (journal_take(&recorder->journal, &batch)) {
        struct cursor entries = cursor_over(batch.items, batch.count);
        for (struct entry entry; journal_next(&entries, &entry);)
            decoder_take(decoder, &entry);
        uint64_t elapsed_ns = clock_now() - decoder->start_time;
        /* A job that runs out of memory may take this process with it. */
        if (elapsed_ns >= decoder->run.elapsed_ns + COMMIT_INTERVAL_NS ||
            decoder->has_much_new_memory) {
            decoder->run.elapsed_ns = elapsed_ns;
            decoder_commit(decoder);
        }
    }
    text_deinit(&batch);
    return NULL;
}

static void collect(struct recorder *recorder)
{
    struct pollfd watched[] = {{recorder->child.signals, POLLIN},
                               {recorder->collector.listener, POLLIN}};
    for (uint64_t due = 0, looks = 0;;) {
        uint64_t now = clock_now();
        if (now >= due) {
            collector_watch(&recorder->collector);
            if (++looks % LOOKS_A_DRAIN == 0 || recorder->recording->memory == MEMORY_EXACT)
                collector_drain(&recorder->collector);
            /* With hundreds of processes, the looks must not take a whole core. */
            due = now + MIN(MAX(WATCH_INTERVAL_NS, 4 * (clock_now() - now)), LONGEST_INTERVAL_NS);
            now = MIN(clock_now(), due);
        }
        struct timespec timeout = clock_timespec(due - now);
        if (ppoll(watched, COUNT_OF(watched), &timeout, NULL) <= 0)
            continue;
        if (watched[1].revents)
            collector_answer(&recorder->collector);
        if (watched[0].revents && child_attend(&recorder->child))
            return;
    }
}

static void finish_run(struct recorder *recorder, uint64_t end_time)
{
    struct decoder *decoder = &recorder->decoder;
    int status = recorder->child.status;
    decoder->run.is_finished = true;
    decoder->run.elapsed_ns = end_time - decoder->start_time;
    decoder->run.cpu_ns = recorder->child.cpu_ns;
    decoder->run.exit_status = WIFEXITED(status) ? (uint32_t)WEXITSTATUS(status) : 0;
    decoder->run.exit_signal = WIFSIGNALED(status) ? (uint32_t)WTERMSIG(status) : 0;
    if (decoder->perf_error && !decoder->run.rate_limit)
        decoder->run.rate_limit =
            arena_format(&decoder->arena, "some threads were refused perf events (%s)",
                         strerror(decoder->perf_error));
    decoder_commit(decoder);
}

/* The command has its own limit by now. Each separate debug file takes a descriptor. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void await_decoder(const struct recorder *recorder, pthread_t decoding)
{
    struct timespec deadline;
    do {
        recorder->recording->on_finishing();
        deadline = clock_timespec(clock_read(CLOCK_REALTIME) + LONGEST_INTERVAL_NS);
    } while (pthread_timedjoin_np(decoding, NULL, &deadline) == ETIMEDOUT);
}

static struct error *follow_child(struct recorder *recorder)
{
    raise_descriptor_limit();
    recorder->collector.command_pid = recorder->child.pid;
    pthread_t decoding;
    int cause = pthread_create(&decoding, NULL, decode, recorder);
    collect(recorder);
    uint64_t end_time = clock_now();
    collector_finish(&recorder->collector);
    journal_close(&recorder->journal);
    /* Under a limit on processes there is no second thread, and the work is done now. */
    if (cause == 0)
        await_decoder(recorder, decoding);
    else
        decode(recorder);
    finish_run(recorder, end_time);
    rate_plan_deinit(&recorder->plan);
    child_deinit(&recorder->child);

    const struct decoder *decoder = &recorder->decoder;
    const char *failure = writer_failure(decoder->writer);
    if (!failure)
        return NULL;
    return error_failure(
        "cannot write %s: %s; %lu of %lu samples were lost, and the rest are in %s",
        recorder->output.path, failure, decoder->sample_count - decoder->committed_count,
        decoder->sample_count, recorder->output.partial_path);
}

static struct run describe_run(struct recorder *recorder)
{
    time_t now = time(NULL);
    strftime(recorder->started, sizeof recorder->started, "%FT%TZ", gmtime(&now));
    uname(&recorder->machine);
    vector_each (pattern, &recorder->patterns)
        text_format(&recorder->counted, "%s%s", recorder->counted.count ? "\n" : "", pattern->text);
    return (struct run){recorder->recording->title,
                        recorder->machine.nodename,
                        recorder->started,
                        MIXPROF_VERSION,
                        .asked_hz = recorder->recording->rate_hz,
                        .tick_hz = rate_tick_hz(),
                        .memory = recorder->recording->memory,
                        .counted = recorder->counted.items};
}

/* The parent is waiting, so here the rate is settled before it starts, and the clock starts late.
 */
static struct error *serve_parent(struct recorder *recorder)
{
    struct error *error = child_watch_parent(&recorder->child);
    if (error)
        return error;
    plan_rate(recorder);
    recorder->decoder.start_time = clock_now();
    recorder->recording->on_ready();
    return NULL;
}

static struct error *record(struct recorder *recorder, struct writer *writer, const char *support,
                            struct recording_result *result)
{
    const struct recording *recording = recorder->recording;
    struct settings settings = {
        .rate = recording->rate_hz,
        .flags = (recording->samples_all_processes ? SETTINGS_ALL_PROCESSES : 0) |
                 (recording->script ? SETTINGS_SCRIPT_LINES : 0) |
                 (recording->memory != MEMORY_OFF ? SETTINGS_MEMORY : 0) |
                 (recording->memory == MEMORY_EXACT ? SETTINGS_EXACT_MEMORY : 0) |
                 (recording->counted.count > 0 ? SETTINGS_COUNT : 0),
    };
    struct error *error =
        collector_init(&recorder->collector, settings, &recorder->patterns, &recorder->journal);
    if (error)
        return error;
    environment_export(support, &recorder->collector.settings, recording->keeps_source);
    struct run run = describe_run(recorder);
    decoder_init(&recorder->decoder, writer, &run, clock_now(), recording->script);
    error = recording->arguments ? child_start(&recorder->child, recording->arguments)
                                 : serve_parent(recorder);
    if (!error) {
        error = follow_child(recorder);
        *result = (struct recording_result){true, recorder->child.status};
    }
    decoder_deinit(&recorder->decoder);
    collector_deinit(&recorder->collector);
    text_deinit(&recorder->journal.pending);
    text_deinit(&recorder->counted);
    return error;
}

struct error *recorder_run(const struct recording *recording, struct recording_result *result)
{
    *result = (struct recording_result){0};
    struct recorder recorder = {recording, .journal = JOURNAL_INITIALIZER};
    char *support = NULL;
    struct error *error = patterns_parse(&recorder.patterns, &recording->counted)
                              ?: environment_find_support(&support);
    if (!error)
        error = output_claim(&recorder.output, recording->output);
    if (error) {
        patterns_deinit(&recorder.patterns);
        free(support);
        return error;
    }
    struct writer *writer;
    error = writer_create(recorder.output.partial_path, &writer);
    if (!error) {
        error = record(&recorder, writer, support, result);
        writer_destroy(writer);
    }
    if (!result->has_run)
        output_discard(&recorder.output);
    else if (!error)
        error = output_publish(&recorder.output);
    output_deinit(&recorder.output);
    patterns_deinit(&recorder.patterns);
    free(support);
    return error;
}
