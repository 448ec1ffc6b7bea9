#include "record/transcript.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/version.h"
#include "record/rate.h"

#define COMMIT_INTERVAL_NS (2 * NS_PER_SECOND)
#define PROGRESS_INTERVAL_NS (500 * NS_PER_MS)
#define WAITING_INTERVAL_NS (100 * NS_PER_MS)

enum { PROGRESS_REST_FACTOR = 20 };

struct error *transcript_open(struct transcript *transcript, const char *path)
{
    *transcript = (struct transcript){JOURNAL_INITIALIZER, .output.lock = -1};
    struct error *error = path ? output_claim(&transcript->output, path) : NULL;
    if (error)
        return error;
    error = writer_create(transcript->output.partial_path, &transcript->writer);
    if (error)
        transcript_discard(transcript);
    return error;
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

static void commit(struct decoder *decoder)
{
    decoder->run.elapsed_ns = clock_now() - decoder->start_time;
    decoder_commit(decoder);
}

static void save_window(struct transcript *transcript, struct cursor *body)
{
    struct decoder *decoder = &transcript->decoder;
    struct entry_window window;
    cursor_copy(body, &window, sizeof window);
    window.from = decoder_time(decoder, window.from);
    window.to = MAX(decoder_time(decoder, window.to), window.from);
    commit(decoder);
    transcript->on_window(transcript->writer, &window);
    free(window.path);
    close(window.report);
    close(window.reply);
}

/* Returns when it is due again. */
static uint64_t show_progress(struct transcript *transcript)
{
    uint64_t start = clock_now();
    commit(&transcript->decoder);
    struct profile *profile = NULL;
    error_destroy(writer_peek(transcript->writer, &profile));
    if (profile) {
        transcript->on_progress(profile);
        profile_close(profile);
    }
    return start + MAX(PROGRESS_INTERVAL_NS, PROGRESS_REST_FACTOR * (clock_now() - start));
}

static void *decode(void *state)
{
    struct transcript *transcript = state;
    struct decoder *decoder = &transcript->decoder;
    decoder_commit(decoder);
    if (transcript->on_start)
        transcript->on_start(transcript->owner);

    struct text batch = {0};
    uint64_t progress_time = clock_now() + PROGRESS_INTERVAL_NS;
    while (journal_take(&transcript->journal, &batch)) {
        struct cursor entries = cursor_over(batch.items, batch.count);
        for (struct entry entry; journal_next(&entries, &entry);) {
            if (entry.type == ENTRY_WINDOW)
                save_window(transcript, &entry.body);
            else
                decoder_take(decoder, &entry);
        }
        if (transcript->on_progress && clock_now() >= progress_time)
            progress_time = show_progress(transcript);

        /* A job that runs out of memory may take this process with it. */
        if (clock_now() >= decoder->start_time + decoder->run.elapsed_ns + COMMIT_INTERVAL_NS ||
            decoder->has_much_new_memory)
            commit(decoder);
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
    decoder_commit(decoder);
}

static void deinit(struct transcript *transcript)
{
    if (transcript->writer)
        writer_destroy(transcript->writer);
    decoder_deinit(&transcript->decoder);
    text_deinit(&transcript->journal.pending);
}

struct error *transcript_publish(struct transcript *transcript, uint64_t end_time)
{
    struct decoder *decoder = &transcript->decoder;
    finish_run(decoder, end_time);
    const char *failure = writer_failure(transcript->writer);
    struct error *error = NULL;
    if (failure)
        error = error_failure(
            "cannot write %s: %s; %lu of %lu samples were lost, and the rest are in %s",
            transcript->output.path, failure, decoder->sample_count - decoder->committed_count,
            decoder->sample_count, transcript->output.partial_path);
    deinit(transcript);
    error = error ?: output_publish(&transcript->output);
    output_deinit(&transcript->output);
    return error;
}

struct error *transcript_read(struct transcript *transcript, uint64_t end_time, const char *name,
                              struct profile **profile)
{
    finish_run(&transcript->decoder, end_time);
    struct error *error = writer_read_back(transcript->writer, name, profile);
    transcript->writer = NULL;
    deinit(transcript);
    return error;
}

void transcript_discard(struct transcript *transcript)
{
    deinit(transcript);
    if (transcript->output.path)
        output_discard(&transcript->output);
    output_deinit(&transcript->output);
}
