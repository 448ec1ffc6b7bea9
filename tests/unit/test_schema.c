/* How a later schema reads a file of today's. */
#include "profile/structure.h"
#include "sketch.h"

static void expect_values(const struct profile *profile, struct table_schema schema,
                          const char *expected)
{
    struct text values = {0};
    struct error *error = structure_check(profile, &schema, &values);
    assert_int_equal(error == NULL, expected != NULL);
    if (error)
        error_destroy(error);
    else
        assert_string_equal(text_string(&values), expected);
    text_deinit(&values);
}

TEST(what_a_file_lacks_takes_its_default_or_is_refused)
{
    struct sketch sketch;
    sketch_init(&sketch);
    const struct profile *profile = sketch_view(&sketch, TREE_FUNCTIONS)->profile;
    static const struct column columns[] = {
        {"text", .otherwise = "''"}, {"level", .otherwise = "3"}, {"needed"}};
    expect_values(profile, (struct table_schema){"note", 0, columns, 2}, "id, text, 3");
    expect_values(profile, (struct table_schema){"note", 0, columns, 3}, NULL);
    expect_values(profile, (struct table_schema){"later", 0, columns, 2, .is_optional = true}, "");
    expect_values(profile, (struct table_schema){"later", 0, columns, 2}, NULL);
    sketch_deinit(&sketch);
}

RUN_TESTS(CASE(what_a_file_lacks_takes_its_default_or_is_refused))
