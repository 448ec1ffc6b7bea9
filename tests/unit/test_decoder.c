/* The decoder, on the events of a recorded walk and on events that are written out here. */
#include "decode/decoder.h"
#include "recording.h"
#include "sketch.h"

enum { PID = 10, STREAM = 1, START = 1000 };

struct session {
    struct sketch sketch;
    struct event_queue queue;
    struct queue_sink sink;
    struct encoder encoder;
    struct decoder decoder;
};

static void send_thread(struct session *session, enum event_type type, uint64_t time,
                        uint64_t cpu_ns)
{
    struct event_thread event = {PID, 0, START + time, cpu_ns, "R"};
    assert_true(encoder_send(&session->encoder, type, &event, sizeof event));
}

/* One process with its main thread, and the R functions f and g as numbers 2 and 3. */
static void session_init(struct session *session, uint64_t startup_ns)
{
    *session = (struct session){{"/tmp/mixprof-decoder-XXXXXX"}, {lock_create()}};
    close(mkstemp(session->sketch.path));
    assert_null(writer_create(session->sketch.path, &session->sketch.writer));
    session->sink = event_queue_sink(&session->queue, STREAM);
    session->encoder = (struct encoder){&session->sink.sink};
    decoder_init(&session->decoder, session->sketch.writer,
                 &(struct run){"job.R", .is_finished = true, .tick_hz = 250}, START, NULL);
    struct entry_process process = {PID, 1, .time = START, heap_string("R"), heap_string("/no/R")};
    event_queue_put(&session->queue, ENTRY_PROCESS, STREAM, &process, sizeof process);
    send_thread(session, EVENT_THREAD_START, 0, startup_ns);
    struct definition_sink sink = encoder_sink(&session->encoder);
    sink.function(sink.receiver,
                  &(struct r_function_definition){2, .name = R_NAME("f"), R_NAME(""), R_NAME("")});
    sink.function(sink.receiver,
                  &(struct r_function_definition){3, .name = R_NAME("g"), R_NAME(""), R_NAME("")});
}

/* `functions` are the numbers of those that follow the shared frames, as digits. */
static void send_sample(struct session *session, struct event_sample sample, const char *functions)
{
    struct stack_item items[4];
    sample.tid = PID;
    sample.time += START;
    for (; *functions; functions++)
        items[sample.count++] = (struct stack_item){(uint64_t)(*functions - '0'), .kind = ITEM_R};
    assert_true(encoder_send_sample(&session->encoder, &sample, items));
}

static struct sketch *session_decode(struct session *session)
{
    struct entry_process_end end = {START + NS_PER_SECOND};
    event_queue_put(&session->queue, ENTRY_PROCESS_END, STREAM, &end, sizeof end);
    struct cursor batch = cursor_over(session->queue.pending.items, session->queue.pending.count);
    for (struct entry entry; event_queue_next(&batch, &entry);)
        decoder_take(&session->decoder, &entry);
    decoder_prepare_commit(&session->decoder);
    decoder_deinit(&session->decoder);
    text_deinit(&session->queue.pending);
    text_deinit(&session->sink.record);
    lock_destroy(session->queue.lock);
    return &session->sketch;
}

TEST(a_stack_goes_on_from_the_one_before)
{
    struct session session;
    session_init(&session, 0);
    send_sample(&session, (struct event_sample){.weight_ns = NS_PER_MS}, "23");
    send_sample(&session, (struct event_sample){.weight_ns = 2 * NS_PER_MS, .shared = 2}, "");
    send_sample(&session, (struct event_sample){.weight_ns = 4 * NS_PER_MS, .shared = 1}, "2");
    sketch_expect(session_decode(&session), "f;g 3000\nf;f 4000\n");
}

TEST(what_cannot_be_right_is_counted_as_lost)
{
    struct session session;
    session_init(&session, 0);
    send_sample(&session, (struct event_sample){.weight_ns = NS_PER_MS}, "2");
    send_sample(&session, (struct event_sample){.weight_ns = NS_PER_MS, .shared = 2}, "3");
    send_sample(&session, (struct event_sample){.weight_ns = UINT64_MAX}, "3");
    send_sample(&session, (struct event_sample){.weight_ns = NS_PER_MS, .time = INT64_MAX}, "2");
    struct sketch *sketch = session_decode(&session);
    assert_int_equal(sketch_view(sketch, TREE_FUNCTIONS)->profile->runs[1].lost_samples, 2);
    sketch_expect(sketch, "f 2000\n");
}

TEST(time_without_a_sample_has_a_place_of_its_own)
{
    struct session session;
    session_init(&session, 5 * NS_PER_MS);
    send_sample(&session, (struct event_sample){.weight_ns = NS_PER_MS}, "2");
    uint64_t rests_ms[] = {2, 100};
    for (size_t i = 0; i < COUNT_OF(rests_ms); i++) {
        struct event_unsampled rest = {PID, START, rests_ms[i] * NS_PER_MS};
        encoder_send(&session.encoder, EVENT_UNSAMPLED, &rest, sizeof rest);
    }
    sketch_expect(session_decode(&session), "<startup> 5000\nf 3000\n<unsampled> 100000\n");
}

TEST(a_wait_that_was_not_seen_goes_where_the_thread_last_ran)
{
    struct session session;
    session_init(&session, 0);
    session.sketch.selection.metric = METRIC_WALL;
    send_sample(&session, (struct event_sample){.weight_ns = NS_PER_MS}, "23");
    session.encoder.origin = EVENT_FROM_OUTSIDE;
    send_sample(&session,
                (struct event_sample){.weight_ns = 20 * NS_PER_MS, .cause = CAUSE_WAIT_UNSEEN}, "");
    /* The outside walker has numbers of its own. */
    struct definition_sink sink = encoder_sink(&session.encoder);
    sink.function(sink.receiver,
                  &(struct r_function_definition){2, .name = R_NAME("h"), R_NAME(""), R_NAME("")});
    send_sample(&session, (struct event_sample){.weight_ns = 30 * NS_PER_MS, .cause = CAUSE_WAIT},
                "2");
    sketch_expect(session_decode(&session), "f;g 1000\nf;g;<waiting> 20000\nh;<waiting> 30000\n");
}

TEST(a_recorded_walk_becomes_the_scripts_stack)
{
    struct recording recording;
    struct session session;
    recording_init(&recording, 4);
    session_init(&session, 0);
    struct definition_sink sink = encoder_sink(&session.encoder);
    assert_true(recording_merge(&recording, &sink));
    /* The libraries were not recorded. */
    struct item_buffer *stack = &recording.walker->stack;
    struct event_sample sample = {PID, .time = START, .weight_ns = NS_PER_MS};
    for (size_t i = 0; i < stack->count; i++)
        if (stack->items[i].kind != ITEM_NATIVE)
            stack->items[sample.count++] = stack->items[i];
    assert_true(encoder_send_sample(&session.encoder, &sample, stack->items));

    struct sketch *sketch = session_decode(&session);
    const struct profile *profile = sketch_view(sketch, TREE_FUNCTIONS)->profile;
    struct text source = {0};
    assert_true(profile_attachment(profile, ATTACHMENT_TEXT, 1, &source));
    assert_non_null(strstr(source.items, "  forcing(inner())\n"));
    text_deinit(&source);
    sketch_expect(sketch, "eval;outer_most;lapply;middle;inner;Sys.sleep;Sys.sleep 1000\n");
    recording_deinit(&recording);
}

RUN_TESTS(CASE(a_stack_goes_on_from_the_one_before), CASE(what_cannot_be_right_is_counted_as_lost),
          CASE(time_without_a_sample_has_a_place_of_its_own),
          CASE(a_wait_that_was_not_seen_goes_where_the_thread_last_ran),
          CASE(a_recorded_walk_becomes_the_scripts_stack))
