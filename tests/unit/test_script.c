#include "decode/script.h"
#include "testing.h"

TEST(an_expression_is_found_at_or_before_the_line_that_r_has_reached)
{
    static const char text[] =
        "\xef\xbb\xbfg <- 1\r\nf <- function() {\r\n}\r\n\r\nf <- function() {\r\n}";
    struct script script;
    script_init(&script, "x.R", text, strlen(text));
    assert_int_equal(script_find(&script, "g <- 1\n", 0), 1);
    assert_int_equal(script_find(&script, "f <- function() {\n}\n", 4), 2);
    assert_int_equal(script_find(&script, "f <- function() {\n}\n", 5), 5);
    assert_int_equal(script_find(&script, "f <- function() {\n}\n", 1), 0);
    assert_int_equal(script_find(&script, "h <- 2\n", 0), 0);
    assert_int_equal(script_find(&script, "\n", 0), 0);
    script_deinit(&script);
}

RUN_TESTS(CASE(an_expression_is_found_at_or_before_the_line_that_r_has_reached))
