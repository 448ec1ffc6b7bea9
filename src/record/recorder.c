#include "record/recorder.h"

#include <poll.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "record/child.h"
#include "record/collector.h"
#include "record/environment.h"
#include "record/rate.h"
#include "record/transcript.h"

enum { LOOKS_A_DRAIN = 3 };

#define LONGEST_INTERVAL_NS (100 * NS_PER_MS)

struct recorder {
    const struct recording *recording;
    patterns patterns;
    struct text counted;
    struct transcript transcript;
    struct collector collector;
    struct rate_plan plan;
    struct child child;
};

static void plan_rate(void *state)
{
    struct recorder *recorder = state;
    recorder->plan = rate_plan_create(recorder->recording->rate_hz);
    recorder->collector.perf_period_ns = recorder->plan.perf_period_ns;
    recorder->transcript.decoder.run.perf = recorder->plan.perf;
    recorder->transcript.decoder.run.rate_limit = recorder->plan.limit;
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

static void note_ending(struct decoder *decoder, const struct child *child)
{
    decoder->run.cpu_ns = child->cpu_ns;
    decoder->run.exit_status = WIFEXITED(child->status) ? (uint32_t)WEXITSTATUS(child->status) : 0;
    decoder->run.exit_signal = WIFSIGNALED(child->status) ? (uint32_t)WTERMSIG(child->status) : 0;
    if (decoder->perf_error && !decoder->run.rate_limit)
        decoder->run.rate_limit =
            arena_format(&decoder->arena, "some threads were refused perf events (%s)",
                         strerror(decoder->perf_error));
}

static struct error *follow_child(struct recorder *recorder)
{
    struct transcript *transcript = &recorder->transcript;
    recorder->collector.command_pid = recorder->child.pid;
    transcript_start_decoding(transcript);
    collect(recorder);
    uint64_t end_time = clock_now();
    collector_finish(&recorder->collector);
    transcript_await(transcript, recorder->recording->on_finishing);

    note_ending(&transcript->decoder, &recorder->child);
    struct error *error = NULL;
    if (recorder->recording->output)
        error = transcript_publish(transcript, end_time);
    else
        transcript_discard(transcript);
    rate_plan_deinit(&recorder->plan);
    child_deinit(&recorder->child);
    return error;
}

static struct run describe_run(struct recorder *recorder)
{
    const struct recording *recording = recorder->recording;
    vector_each (pattern, &recorder->patterns)
        text_format(&recorder->counted, "%s%s", recorder->counted.count ? "\n" : "", pattern->text);
    return (struct run){recording->title, .asked_hz = recording->rate_hz,
                        .memory = recording->memory, .counted = recorder->counted.items};
}

/* The parent is waiting, so here the rate is settled before it starts, and the clock starts late.
 */
static struct error *serve_parent(struct recorder *recorder)
{
    struct error *error = child_watch_parent(&recorder->child);
    if (error)
        return error;
    plan_rate(recorder);
    recorder->transcript.decoder.start_time = clock_now();
    recorder->recording->on_ready();
    return NULL;
}

static struct error *start(struct recorder *recorder, const char *support)
{
    const struct recording *recording = recorder->recording;
    struct transcript *transcript = &recorder->transcript;
    struct settings settings = {
        .rate = recording->rate_hz,
        .flags = (recording->samples_all_processes ? SETTINGS_ALL_PROCESSES : 0) |
                 (recording->script ? SETTINGS_SCRIPT_LINES : 0) |
                 (recording->memory != MEMORY_OFF ? SETTINGS_MEMORY : 0) |
                 (recording->memory == MEMORY_EXACT ? SETTINGS_EXACT_MEMORY : 0) |
                 (recording->counted.count > 0 ? SETTINGS_COUNT : 0),
    };
    struct error *error =
        collector_init(&recorder->collector, settings, &recorder->patterns, &transcript->journal);
    if (error)
        return error;
    environment_export(support, &recorder->collector.settings, recording->keeps_source);
    transcript_begin(transcript, describe_run(recorder), recording->script);
    transcript->on_window = recording->on_window;
    recorder->collector.is_for_windows = !recording->output;
    if (!recording->arguments)
        return serve_parent(recorder);
    transcript->on_start = plan_rate;
    transcript->owner = recorder;
    return child_start(&recorder->child, recording->arguments);
}

struct error *recorder_run(const struct recording *recording, struct recording_result *result)
{
    *result = (struct recording_result){0};
    struct recorder recorder = {recording};
    char *support = NULL;
    struct error *error = patterns_parse(&recorder.patterns, &recording->counted)
                              ?: environment_find_support(&support)
                              ?: transcript_open(&recorder.transcript, recording->output);
    if (!error && (error = start(&recorder, support)))
        transcript_discard(&recorder.transcript);
    if (!error) {
        error = follow_child(&recorder);
        *result = (struct recording_result){true, recorder.child.status};
    }
    collector_deinit(&recorder.collector);
    text_deinit(&recorder.counted);
    patterns_deinit(&recorder.patterns);
    free(support);
    return error;
}
