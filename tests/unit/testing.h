/* cmocka, and a seeded source of random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"
#include "base/text.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        text_use_utf8();                                                                           \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);                           \
    }

#define CASE cmocka_unit_test

static inline uint64_t random_below(uint64_t limit)
{
    static uint64_t counter;
    counter++;
    return hash_word(hash_word(1, counter), counter) % limit;
}

/* Checks a text and empties it. */
#define assert_text(text, expected)                                                                \
    do {                                                                                           \
        assert_string_equal(text_string(text), expected);                                          \
        text_deinit(text);                                                                         \
    } while (0)
