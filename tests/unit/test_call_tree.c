#include "os/os.h"
#include "report/rows.h"
#include "report/summary.h"
#include "sketch.h"

TEST(stacks_fold_by_the_documented_rules)
{
    static const struct {
        const char *raw;
        const char *folded;
        enum category category;
    } cases[] = {
        {"libR.so!main top f libR.so!Rf_eval g libR.so!bcEval", "f;g 1000\n", CATEGORY_R},
        {"top libR.so!Rf_eval", "<top level> 1000\n", CATEGORY_R},
        {"top f +order libR.so!do_order libc.so.6!memcpy", "f;order 1000\n", CATEGORY_BUILTINS},
        {"top f +.Call libR.so!do_dotcall p.so!fit libc.so.6!memcmp libc.so.6!inner",
         "f;.Call;fit;memcmp 1000\n", CATEGORY_NATIVE},
        {"top f +.Call p.so!fit libstdc++.so.6!compare libstdc++.so.6!inner libc.so.6!memcmp",
         "f;.Call;fit;compare;memcmp 1000\n", CATEGORY_NATIVE},
        {"top f +.Call p.so!fit libgomp.so.1!GOMP_parallel libgomp.so.1!wait",
         "f;.Call;fit;<spinning> 1000\n", CATEGORY_SPINNING},
        {"top f +.Call p.so!fit p.so!_mm256_mul_pd", "f;.Call;fit 1000\n", CATEGORY_NATIVE},
        {"top f +.Call p.so!fit p.so!__aarch64_ldadd8_relax", "f;.Call;fit 1000\n",
         CATEGORY_NATIVE},
        {"top f +.Call p.so!fit libR.so!Rf_eval g", "f;.Call;fit;g 1000\n", CATEGORY_R},
        {"top f +.Call p.so!fit libR.so!Rf_allocVector libc.so.6!malloc",
         "f;.Call;fit;Rf_allocVector 1000\n", CATEGORY_ALLOCATION},
        {"top f +%*% libR.so!matprod libblas.so.3!dgemm", "f;%*%;dgemm 1000\n", CATEGORY_BLAS},
        {"top f libR.so!Rf_cons libR.so!collect libc.so.6!free", "f;<GC> 1000\n", CATEGORY_GC},
        {"top f compiler::tryCmpfun compiler::genCode", "f;<JIT> 1000\n", CATEGORY_JIT},
        {"libR.so!setup_Rmainloop top base::library", "<startup> 1000\n", CATEGORY_LOADING},
        {"top base::library base::source f", "library;source;f 1000\n", CATEGORY_R},
        {"top f base::tryCatch base::doTryCatch g", "f;tryCatch;g 1000\n", CATEGORY_R},
        {"top writer a b ^2 costly", "writer;costly 1000\n", CATEGORY_R},
        {"top a ^1 costly", "costly 1000\n", CATEGORY_R},
        {"top outer a ^1 inner b ^1 costly", "outer;inner;costly 1000\n", CATEGORY_R},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sketch sketch;
        sketch_init(&sketch);
        sketch_sample(&sketch, cases[i].raw);
        assert_int_equal(sketch_view(&sketch, TREE_FUNCTIONS)->leaves.items[0].category,
                         cases[i].category);
        sketch_expect(&sketch, cases[i].folded);
    }
}

TEST(a_truncated_stack_is_marked_and_counted)
{
    struct sketch sketch;
    sketch_init(&sketch);
    sketch_sample(&sketch, "top f cut p.so!leaf");
    sketch_sample(&sketch, "top f");
    assert_int_equal(sketch_view(&sketch, TREE_FUNCTIONS)->complete_samples, 1);
    sketch_expect(&sketch, "f 1000\nf;<truncated>;leaf 1000\n");
}

TEST(an_intrinsic_of_aarch64_is_known_by_its_header)
{
    static const char *const cases[][2] = {{"/gcc/include/arm_neon.h", "fit 1000\n"},
                                           {"/p/src/own.h", "fit;vaddq_f64 1000\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sketch sketch;
        sketch_init(&sketch);
        struct writer *writer = sketch.writer;
        struct function function = {
            FUNCTION_NATIVE, "vaddq_f64",
            .source = writer_intern(writer, TABLE_SOURCE, &(struct source){cases[i][0]})};
        struct frame frame = {FRAME_INLINED, writer_intern(writer, TABLE_FUNCTION, &function)};
        struct stack stack = {sketch_stack(&sketch, "p.so!fit"),
                              writer_intern(writer, TABLE_FRAME, &frame)};
        writer_add(writer, TABLE_SAMPLE,
                   &(struct sample){1, 1, writer_intern(writer, TABLE_STACK, &stack), NS_PER_MS});
        sketch_expect(&sketch, cases[i][1]);
    }
}

TEST(a_wait_beyond_a_gap_is_not_taken_for_the_prompt)
{
    struct sketch sketch;
    sketch_init(&sketch);
    sketch.selection.metric = METRIC_WALL;
    sketch_sample(&sketch, "top libR.so!R_ReadConsole libc.so.6!select waiting");
    sketch_sample(&sketch, "top cut libc.so.6!syscall waiting");
    sketch_expect(&sketch, "<top level>;<truncated>;<waiting> 1000\n");
}

TEST(an_operator_can_be_given_as_it_is_printed)
{
    static const char *const patterns[] = {"operator[]", "Box::operator[]"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct sketch sketch;
        sketch_init(&sketch);
        sketch_sample(&sketch, "p.so!Box::operator[]");
        sketch_sample(&sketch, "p.so!Box::operator=");
        vector_push(&sketch.selection.filters[FILTER_FOCUS], patterns[i]);
        sketch_expect(&sketch, "Box::operator[] 1000\n");
    }
}

TEST(rows_agree_with_counting_each_stack)
{
    enum { FUNCTIONS = 6 };
    uint64_t self[FUNCTIONS] = {0};
    uint64_t total[FUNCTIONS] = {0};
    struct sketch sketch;
    sketch_init(&sketch);
    for (int i = 0; i < 2000; i++) {
        struct text frames = {0};
        text_append(&frames, "top");
        for (uint64_t depth = 1 + random_below(8); depth > 0; depth--)
            text_format(&frames, " %c", (int)('A' + random_below(FUNCTIONS)));
        sketch_sample(&sketch, frames.items);
        self[frames.items[frames.count - 1] - 'A']++;
        for (int f = 0; f < FUNCTIONS; f++)
            total[f] += strchr(frames.items, 'A' + f) != NULL;
        text_deinit(&frames);
    }
    struct rows rows;
    rows_init(&rows, sketch_view(&sketch, TREE_FUNCTIONS), BY_FUNCTION, ORDER_SELF);
    assert_int_equal(rows.list.count, FUNCTIONS);
    vector_each (row, &rows.list) {
        assert_int_equal(row->self.amount, self[row->name[0] - 'A'] * NS_PER_MS);
        assert_int_equal(row->total.samples, total[row->name[0] - 'A']);
    }
    rows_deinit(&rows);
    sketch_deinit(&sketch);
}

TEST(the_summary_fits_a_screen_whatever_the_names)
{
    struct sketch sketch;
    sketch_init(&sketch);
    struct text frames = {0};
    text_append(&frames, "top");
    for (int depth = 0; depth < 200; depth++) {
        text_format(&frames, " f%d", depth);
        text_repeat(&frames, 'x', random_below(150));
        sketch_sample(&sketch, frames.items);
    }
    struct terminal_text screen = {TERMINAL_DEFAULT_WIDTH, .height = 24};
    summary_write(&screen, sketch_view(&sketch, TREE_FUNCTIONS), SUMMARY_AFTER_RUN);
    int count = 0;
    for (char *rest = screen.text.items, *line; (line = strsep(&rest, "\n")); count++)
        assert_true(strlen(line) <= TERMINAL_DEFAULT_WIDTH || string_starts_with(line, "Next: "));
    assert_in_range(count, 10, 24);
    terminal_text_deinit(&screen);
    text_deinit(&frames);
    sketch_deinit(&sketch);
}

TEST(the_hottest_path_follows_a_pool_back_into_the_users_code)
{
    struct sketch sketch;
    sketch_init(&sketch);
    for (int i = 0; i < 10; i++) {
        sketch_sample(&sketch, "top f p.so!fit p.so!std::run p.so!std::here p.so!body");
        sketch_sample(&sketch, "top f p.so!fit p.so!std::run p.so!std::there p.so!body");
    }
    struct terminal_text screen = {TERMINAL_DEFAULT_WIDTH};
    summary_write(&screen, sketch_view(&sketch, TREE_FUNCTIONS), SUMMARY_ON_REQUEST);
    assert_non_null(strstr(screen.text.items, "  f > fit > body\n"));
    terminal_text_deinit(&screen);
    sketch_deinit(&sketch);
}

TEST(a_damaged_file_is_refused_or_read_consistently)
{
    struct sketch sketch;
    sketch_init(&sketch);
    sketch_sample(&sketch, "top f ^1 +.Call p.so!fit libc.so.6!malloc");
    sketch_sample(&sketch, "top g cut");
    sketch_view(&sketch, TREE_LINES);
    struct text good = {0};
    assert_true(file_read(sketch.path, SIZE_MAX, &good));
    char *path = heap_format("%s-damaged", sketch.path);
    int refusals = 0;
    for (int i = 0; i < 1500; i++) {
        /* SQLite fills a page from its end. */
        size_t at = 4096 * (1 + random_below(good.count / 4096)) - 1 - random_below(100);
        FILE *out = fopen(path, "w");
        fwrite(good.items, 1, good.count, out);
        fseek(out, (long)at, SEEK_SET);
        fputc((int)random_below(256), out);
        fclose(out);
        struct profile *profile = NULL;
        struct sample_totals totals = {0};
        struct error *error = FIRST_OF(profile_open(path, &profile),
                                       sample_totals_init(&totals, profile, &sketch.selection));
        refusals += error != NULL;
        if (!error) {
            struct call_tree *tree = call_tree_create(&totals, TREE_FUNCTIONS);
            struct terminal_text screen = {TERMINAL_DEFAULT_WIDTH};
            summary_write(&screen, tree, SUMMARY_ON_REQUEST);
            assert_in_range(tree->complete_samples, 0, tree->total.samples);
            terminal_text_deinit(&screen);
            call_tree_destroy(tree);
        }
        sample_totals_deinit(&totals);
        if (profile)
            profile_close(profile);
        error_destroy(error);
    }
    assert_in_range(refusals, 50, 1400);
    unlink(path);
    free(path);
    text_deinit(&good);
    sketch_deinit(&sketch);
}

RUN_TESTS(CASE(stacks_fold_by_the_documented_rules), CASE(a_truncated_stack_is_marked_and_counted),
          CASE(an_intrinsic_of_aarch64_is_known_by_its_header),
          CASE(a_wait_beyond_a_gap_is_not_taken_for_the_prompt),
          CASE(an_operator_can_be_given_as_it_is_printed),
          CASE(rows_agree_with_counting_each_stack),
          CASE(the_summary_fits_a_screen_whatever_the_names),
          CASE(the_hottest_path_follows_a_pool_back_into_the_users_code),
          CASE(a_damaged_file_is_refused_or_read_consistently))
