#include "base/cursor.h"
#include "base/sort.h"
#include "base/table.h"
#include "os/os.h"
#include "testing.h"

TEST(cursor_reads_the_examples_in_the_dwarf_standard)
{
    struct cursor cursor = cursor_over("\x80\x01\xb9\x64\x7e\x81\x7f\xff\x7e", 9);
    assert_int_equal(cursor_uleb128(&cursor), 128);
    assert_int_equal(cursor_uleb128(&cursor), 12857);
    assert_int_equal(cursor_sleb128(&cursor), -2);
    assert_int_equal(cursor_sleb128(&cursor), -127);
    assert_int_equal(cursor_sleb128(&cursor), -129);
    assert_false(cursor.failed);
}

TEST(cursor_fails_for_good_at_the_end)
{
    struct cursor cursor = cursor_over("abc", 3);
    assert_string_equal(cursor_string(&cursor), "");
    assert_true(cursor.failed);
    assert_int_equal(cursor_byte(&cursor), 0);
    assert_null(cursor_take(&cursor, 0));
}

TEST(table_numbers_keys_in_order_of_arrival)
{
    enum { KEYS = 5000 };
    uint32_t expected[KEYS] = {0};
    uint32_t count = 0;
    struct table table = {0};
    for (int i = 0; i < 4 * KEYS; i++) {
        uint64_t key = random_below(KEYS);
        assert_int_equal(table_find(&table, &key, sizeof key), expected[key]);
        bool is_new;
        uint32_t number = table_intern(&table, &key, sizeof key, &is_new);
        assert_int_equal(is_new, expected[key] == 0);
        expected[key] = is_new ? ++count : expected[key];
        assert_int_equal(number, expected[key]);
        assert_memory_equal(table_key(&table, number), &key, sizeof key);
    }
    table_deinit(&table);
}

TEST(text_cannot_reach_a_terminal_or_end_a_json_string)
{
    /* NOLINTNEXTLINE(misc-misleading-bidirectional) */
    static const char hostile[] = "a\x1b[2J\n\xc2\x9b\xe2\x80\xae\xff\"\\é";
    struct text text = {0};
    text_append_printable(&text, hostile);
    assert_text(&text, "a\\x1b[2J\\x0a\\u009b\\u202e\\xff\"\\é");
    text_append_json(&text, hostile);
    assert_text(&text, "\"a\\u001b[2J\\u000a\\u009b\\u202e\\ufffd\\\"\\\\é\"");
}

TEST(fitted_text_keeps_its_width_and_whole_characters)
{
    static const char *const pieces[] = {"a", "é", "漢", "🙂"};
    for (int i = 0; i < 500; i++) {
        struct text whole = {0};
        struct text fitted = {0};
        struct text printable = {0};
        for (uint64_t length = random_below(30); length > 0; length--)
            text_append(&whole, pieces[random_below(COUNT_OF(pieces))]);
        size_t width = 3 + random_below(30);
        text_append_fitted(&fitted, text_string(&whole), width);
        assert_in_range(text_width(text_string(&fitted)),
                        MIN(text_width(text_string(&whole)), width - 2), width);
        text_append_printable(&printable, text_string(&fitted));
        assert_text(&printable, text_string(&fitted));
        text_deinit(&whole);
        text_deinit(&fitted);
    }
}

TEST(paths_are_joined_and_tidied)
{
    static const char *const cases[][3] = {
        {"/a/b", "../c/./d", "/a/c/d"}, {"/a", "/x//y", "/x/y"},  {"", "../x", "../x"},
        {"/a", "C:/x/../y", "C:/y"},    {"C:/a", "../x", "C:/x"}, {"/", "x", "/x"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *joined = path_join(cases[i][0], cases[i][1]);
        assert_string_equal(joined, cases[i][2]);
        free(joined);
    }
}

TEST(only_the_shortest_form_of_a_character_is_text)
{
    struct text text = {0};
    text_append_replacing(
        &text, "\xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \x80 \xf4\x8f\xbf\xbf \xe2\x82", '?');
    assert_text(&text, "?? ??? ???? ? \xf4\x8f\xbf\xbf ??");
}

static int compare_thousands(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a / 1000, *(const uint32_t *)b / 1000);
}

TEST(sorting_keeps_equal_items_in_their_order)
{
    for (uint32_t count = 0; count < 100; count++) {
        uint32_t items[100];
        uint32_t sum = 0;
        for (uint32_t i = 0; i < count; i++)
            sum += items[i] = 1000 * (uint32_t)random_below(5) + i;
        sort_items(items, count, sizeof *items, compare_thousands);
        for (uint32_t i = 0; i < count; i++) {
            assert_true(i == 0 || items[i - 1] < items[i]);
            sum -= items[i];
        }
        assert_int_equal(sum, 0);
    }
}

TEST(only_regular_files_within_the_limit_are_read)
{
    struct text text = {0};
    assert_false(file_read("/dev/zero", 100, &text));
    assert_false(file_read("/proc/self/maps", 10, &text));
    assert_true(file_read("/proc/sys/kernel/ostype", 100, &text));
    assert_text(&text, "Linux\n");
}

RUN_TESTS(CASE(cursor_reads_the_examples_in_the_dwarf_standard),
          CASE(cursor_fails_for_good_at_the_end), CASE(table_numbers_keys_in_order_of_arrival),
          CASE(text_cannot_reach_a_terminal_or_end_a_json_string),
          CASE(fitted_text_keeps_its_width_and_whole_characters), CASE(paths_are_joined_and_tidied),
          CASE(only_the_shortest_form_of_a_character_is_text),
          CASE(sorting_keeps_equal_items_in_their_order),
          CASE(only_regular_files_within_the_limit_are_read))
