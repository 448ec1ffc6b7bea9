#include "base/clock.h"
#include "import/gperftools_file.h"
#include "import/rprof_file.h"
#include "testing.h"

enum { ROUNDS = 300 };

static void make_run(struct gperftools_run *run)
{
    static const char *const paths[] = {"/lib/libR.so", "/a folder/é.so", "/x (deleted)"};
    *run = (struct gperftools_run){(1 + random_below(20000)) * NS_PER_US,
                                   .has_companion = random_below(2)};
    for (uint64_t i = random_below(20); i > 0; i--) {
        struct gperftools_record record = {1 + random_below(1000), run->addresses.count,
                                           1 + random_below(50)};
        for (size_t k = 0; k < record.depth; k++)
            vector_push(&run->addresses, random_below(UINT64_MAX));
        vector_push(&run->records, record);
        run->total += record.count;
    }
    for (uint64_t i = 1 + random_below(4); i > 0; i--) {
        uint64_t start = random_below(UINT64_C(1) << 47);
        vector_push(&run->mappings,
                    (struct gperftools_mapping){start, start + 1 + random_below(1 << 30),
                                                random_below(1 << 30),
                                                paths[random_below(COUNT_OF(paths))]});
    }
}

static void assert_same_run(const struct gperftools_run *a, const struct gperftools_run *b)
{
    assert_int_equal(a->period_ns, b->period_ns);
    assert_int_equal(a->total, b->total);
    assert_int_equal(a->has_companion, b->has_companion);
    assert_int_equal(a->records.count, b->records.count);
    assert_int_equal(a->addresses.count, b->addresses.count);
    assert_int_equal(a->mappings.count, b->mappings.count);
    for (size_t i = 0; i < a->records.count; i++)
        assert_memory_equal(&a->records.items[i], &b->records.items[i], sizeof *a->records.items);
    for (size_t i = 0; i < a->addresses.count; i++)
        assert_int_equal(a->addresses.items[i], b->addresses.items[i]);
    for (size_t i = 0; i < a->mappings.count; i++) {
        assert_memory_equal(&a->mappings.items[i], &b->mappings.items[i],
                            offsetof(struct gperftools_mapping, path));
        assert_string_equal(a->mappings.items[i].path, b->mappings.items[i].path);
    }
}

TEST(gperftools_runs_read_back_as_they_were_written)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct gperftools_run runs[2];
        struct text file = {0};
        for (size_t i = 0; i < COUNT_OF(runs); i++) {
            make_run(&runs[i]);
            gperftools_format(&file, &runs[i]);
        }
        struct cursor input = cursor_over(file.items, file.count);
        for (size_t i = 0; i < COUNT_OF(runs); i++) {
            struct gperftools_run read;
            assert_null(gperftools_parse(&input, file.items, "file", &read));
            assert_same_run(&runs[i], &read);
            gperftools_deinit(&read);
            gperftools_deinit(&runs[i]);
        }
        assert_int_equal(cursor_left(&input), 0);
        text_deinit(&file);
    }
}

/* The visitor spells out what it is told in a form of its own. */
static void note_run(void *log, uint64_t interval_ns, bool has_memory)
{
    text_format(log, "run %lu %d\n", interval_ns, has_memory);
}

static void note_file(void *log, uint32_t number, const char *path)
{
    text_format(log, "file %u <%s>\n", number, path);
}

static void note_sample(void *log, const rprof_frames *frames, bool is_cut)
{
    vector_each (frame, frames)
        text_format(log, "<%s|%u|%u>", FIRST_OF(frame->name, "(top)"), frame->file, frame->line);
    text_format(log, " %d\n", is_cut);
}

static void make_sample(struct text *file, struct text *log)
{
    static const char *const names[] = {"f",        "größe", "a b",   "x[[\"a\"]]",        "<GC>",
                                        "[.factor", "1#2",   "#File", "sample.interval=1", "\\"};
    rprof_frames frames = {0};
    for (uint64_t i = 1 + random_below(6); i > 0; i--) {
        uint32_t number = (uint32_t)random_below(3);
        bool is_top = i == 1 && number != 0 && random_below(2);
        vector_push(&frames,
                    (struct rprof_frame){is_top ? NULL : names[random_below(COUNT_OF(names))],
                                         number, number ? 1 + (uint32_t)random_below(999) : 0});
    }
    rprof_format_sample(file, &frames);
    note_sample(log, &frames, false);
    vector_deinit(&frames);
}

TEST(rprof_runs_read_back_as_they_were_written_with_any_line_ending)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct text file = {0};
        struct text written = {0};
        for (uint64_t run = 1 + random_below(3); run > 0; run--) {
            uint64_t interval_ns = (1 + random_below(50000)) * NS_PER_US;
            rprof_format_header(&file, interval_ns);
            note_run(&written, interval_ns, false);
            rprof_format_file(&file, 1, "a folder/côde: 2.R");
            note_file(&written, 1, "a folder/côde: 2.R");
            for (uint64_t i = random_below(20); i > 0; i--)
                make_sample(&file, &written);
        }
        static const char *const endings[] = {"\n", "\r\n", "\r", "\n\n"};
        const char *ending = endings[round % COUNT_OF(endings)];
        struct text saved = {0};
        text_append(&saved, round % 3 ? "" : ending);
        for (const char *at = file.items; *at; at++)
            text_append_bytes(&saved, *at == '\n' ? ending : at, *at == '\n' ? strlen(ending) : 1);
        struct text read = {0};
        assert_null(rprof_parse(cursor_over(saved.items, saved.count), "file",
                                &(struct rprof_visitor){note_run, note_file, note_sample, &read}));
        assert_text(&read, written.items);
        text_deinit(&file);
        text_deinit(&saved);
        text_deinit(&written);
    }
}

RUN_TESTS(CASE(gperftools_runs_read_back_as_they_were_written),
          CASE(rprof_runs_read_back_as_they_were_written_with_any_line_ending))
