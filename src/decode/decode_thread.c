#include "decode/decode_thread.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backend/linux/launch/rate.h"
#include "base/clock.h"
#include "base/version.h"

#define COMMIT_INTERVAL_NS (2 * NS_PER_SECOND)
#define PROGRESS_INTERVAL_NS (500 * NS_PER_MS)
#define WAITING_INTERVAL_NS (100 * NS_PER_MS)

enum {
    PROGRESS_REST_FACTOR = 20,
    /* While the file cannot be written, this much waits in memory: some four million samples. */
    UNSAVED_LIMIT_MB = 128,
};

struct error *transcript_open(struct transcript *transcript, const char *path,
                              void (*on_remark)(const char *sentence))
{
    *transcript = (struct transcript){JOURNAL_INITIALIZER};
    struct error *error =
        path ? output_claim(&transcript->output, path) : writer_create(NULL, &transcript->writer);
    if (error)
        return error;
    transcript->writer = transcript->writer ?: transcript->output.writer;
    writer_commit_only_on_request(transcript->writer);
    if (transcript->output.remark)
        on_remark(transcript->output.remark);
    return NULL;
}

void transcript_begin(struct transcript *transcript, struct run run, const struct script *script)
{
    struct utsname machine;
    uname(&machine);
    char started[sizeof "2000-01-01T00:00:00Z"];
    strftime(started, sizeof started, "%FT%TZ", gmtime(&(time_t){time(NULL)}));
    run.mixprof_version = MIXPROF_VERSION;
    run.tick_hz = rate_tick_hz();

    struct decoder *decoder = &transcript->decoder;
    decoder_init(decoder, transcript->writer, &run, clock_now(), script);
    decoder->run.host = arena_string(&decoder->arena, machine.nodename);
    decoder->run.started = arena_string(&decoder->arena, started);
}

/* A commit that fails is made up for by the next. */
static void commit(struct transcript *transcript, bool is_urgent)
{
    struct decoder *decoder = &transcript->decoder;
    struct output *output = &transcript->output;
    decoder->run.elapsed_ns = clock_now() - decoder->start_time;
    uint32_t lasting = decoder_prepare_commit(decoder);
    if (output->writer ? output_commit(output, is_urgent) : writer_commit(transcript->writer))
        transcript->saved_samples = decoder->sample_count;
    writer_truncate(transcript->writer, TABLE_ALLOCATION, lasting);

    decoder->drops_samples = writer_unsaved_size(transcript->writer) > (size_t)UNSAVED_LIMIT_MB
                                                                           << 20;
    if (decoder->drops_samples)
        decoder_note(decoder,
                     "Samples were dropped while the profile could not be written (%s) and over %d "
                     "MB were waiting.",
                     output->failure ?: writer_failure(transcript->writer), UNSAVED_LIMIT_MB);
}

static void save_window(struct transcript *transcript, struct cursor *body)
{
    struct decoder *decoder = &transcript->decoder;
    struct entry_window window;
    cursor_copy(body, &window, sizeof window);
    window.from = decoder_time(decoder, window.from);
    window.to = MAX(decoder_time(decoder, window.to), window.from);
    commit(transcript, true);
    transcript->on_window(transcript->writer, &window);
    free(window.path);
    close(window.report);
    close(window.reply);
}

/* Returns when it is due again. */
static uint64_t show_progress(struct transcript *transcript)
{
    uint64_t start = clock_now();
    commit(transcript, false);
    struct profile *profile = NULL;
    error_destroy(writer_peek(transcript->writer, &profile));
    if (profile) {
        transcript->on_progress(profile);
        profile_close(profile);
    }
    return start + MAX(PROGRESS_INTERVAL_NS, PROGRESS_REST_FACTOR * (clock_now() - start));
}

static void decode_batch(struct transcript *transcript, struct cursor entries)
{
    transcript->decoder.catalog.skips_source_files =
        !rights_assume(&transcript->rights) || transcript->rights.forbid_sources;
    for (struct entry entry; journal_next(&entries, &entry);) {
        if (entry.type == ENTRY_WINDOW)
            save_window(transcript, &entry.body);
        else
            decoder_take(&transcript->decoder, &entry);
    }
    rights_resign(&transcript->rights);
}

static void *decode(void *state)
{
    struct transcript *transcript = state;
    struct decoder *decoder = &transcript->decoder;
    if (transcript->on_start)
        transcript->on_start(transcript->owner);
    commit(transcript, false);

    struct text batch = {0};
    uint64_t progress_time = clock_now() + PROGRESS_INTERVAL_NS;
    while (journal_take(&transcript->journal, &batch)) {
        decode_batch(transcript, cursor_over(batch.items, batch.count));
        if (transcript->on_progress && clock_now() >= progress_time)
            progress_time = show_progress(transcript);

        /* A job that runs out of memory may take this process with it. */
        if (clock_now() >= decoder->start_time + decoder->run.elapsed_ns + COMMIT_INTERVAL_NS ||
            decoder->has_much_new_memory)
            commit(transcript, false);
    }
    text_deinit(&batch);
    return NULL;
}

void transcript_start_decoding(struct transcript *transcript)
{
    /* Each separate debug file takes a descriptor. A command has its own limit by now. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    transcript->has_thread = pthread_create(&transcript->thread, NULL, decode, transcript) == 0;
}

void transcript_await(struct transcript *transcript, void (*on_waiting)(void))
{
    journal_close(&transcript->journal);

    /* Under a limit on processes there is no second thread, and the work is done now. */
    if (!transcript->has_thread) {
        decode(transcript);
        return;
    }
    struct timespec deadline;
    do {
        if (on_waiting)
            on_waiting();
        deadline = clock_timespec(clock_read(CLOCK_REALTIME) + WAITING_INTERVAL_NS);
    } while (pthread_timedjoin_np(transcript->thread, NULL, &deadline) == ETIMEDOUT);
}

static void finish_run(struct decoder *decoder, uint64_t end_time)
{
    decoder->run.is_finished = true;
    decoder->run.elapsed_ns = end_time - decoder->start_time;
    decoder_prepare_commit(decoder);
}

static void deinit(struct transcript *transcript)
{
    decoder_deinit(&transcript->decoder);
    text_deinit(&transcript->journal.pending);
}

/* Adds to `failure`, which it destroys. */
static struct error *explain_outcome(const struct transcript *transcript, struct error *failure,
                                     const struct output_result *result)
{
    uint64_t count = transcript->decoder.sample_count;
    struct error *error;
    if (result->is_whole)
        error = error_failure("%s; the whole profile is in %s", failure->message, result->path);
    else if (result->path && transcript->saved_samples > 0)
        error =
            error_failure("%s; %lu of %lu samples were lost, and the rest are in %s",
                          failure->message, count - transcript->saved_samples, count, result->path);
    else
        error = error_failure("%s; all %lu samples were lost", failure->message, count);
    error_destroy(failure);
    return error;
}

struct error *transcript_publish(struct transcript *transcript, uint64_t end_time,
                                 struct saved_profile *saved)
{
    const struct run *run = &transcript->decoder.run;
    finish_run(&transcript->decoder, end_time);
    saved->has_losses = run->lost_samples > 0 || run->lost_ns > 0 ||
                        writer_count(transcript->writer, TABLE_NOTE) > 0;
    struct error *error = output_publish(&transcript->output, &saved->output);
    error = error ? explain_outcome(transcript, error, &saved->output) : NULL;
    deinit(transcript);
    return error;
}

struct error *transcript_read(struct transcript *transcript, uint64_t end_time, const char *name,
                              struct profile **profile)
{
    finish_run(&transcript->decoder, end_time);
    deinit(transcript);
    return writer_read_back(transcript->writer, name, profile);
}

void transcript_discard(struct transcript *transcript)
{
    deinit(transcript);
    if (transcript->output.writer)
        output_discard(&transcript->output);
    else
        writer_destroy(transcript->writer);
}
