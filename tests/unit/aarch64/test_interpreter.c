/* What R's probes find by following AArch64 code. */
#include "arch/aarch64/instructions.h"
#include "debuginfo/r_probe.h"
#include "testing.h"

static const char *const builds[] = {"O0", "O2", "protected", "no-records", "no-plt"};

static struct object *open_sample(const char *build)
{
    char *path = heap_format(SAMPLES "/like_r-%s.so", build);
    struct object *object = object_open_path(path);
    assert_non_null(object);
    free(path);
    return object;
}

static uint64_t exported_pointer(struct object *object, const char *name, size_t index)
{
    uint64_t pointer =
        object_pointer(object, object_export(object, name) + index * sizeof(uint64_t));
    assert_int_not_equal(pointer, 0);
    return pointer;
}

TEST(the_layout_of_a_context_is_found_without_a_version)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        struct object *object = open_sample(builds[i]);
        struct r_internals found;
        assert_null(r_probe_internals(object, NULL, &found));
        assert_int_equal(found.layout.first_version, R_VERSION_NUMBER(4, 0));
        assert_int_equal(found.bytecode, exported_pointer(object, "variables", 0));
        assert_int_equal(found.bytecode_pc, exported_pointer(object, "variables", 1));
        assert_int_equal(found.promises, exported_pointer(object, "variables", 2));
        object_close(object);
    }
}

TEST(the_collector_is_the_first_call_within_the_library)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        struct object *object = open_sample(builds[i]);
        assert_int_equal(r_probe_collector(object), exported_pointer(object, "collector", 0));
        object_close(object);
    }
}

static void list_routine(void *list, const char *name, uint64_t address, bool is_fortran)
{
    text_format(list, "%s %zx %d; ", name, (size_t)address, is_fortran);
}

TEST(registered_routines_are_found_through_a_helper)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        struct object *object = open_sample(builds[i]);
        struct text expected = {0};
        list_routine(&expected, "first", exported_pointer(object, "first_routine", 0), false);
        list_routine(&expected, "second", object_export(object, "second"), false);
        list_routine(&expected, "third", exported_pointer(object, "first_routine", 0), true);
        struct text found = {0};
        r_probe_routines(object, list_routine, &found);
        assert_text(&found, text_string(&expected));
        text_deinit(&expected);
        object_close(object);
    }
}

TEST(a_call_is_followed_through_the_plt)
{
    static const char *const with_plt[] = {"O0", "protected"};
    for (size_t i = 0; i < COUNT_OF(with_plt); i++) {
        struct object *object = open_sample(with_plt[i]);
        struct extent function;
        assert_true(object_function_at(object, object_export(object, "R_gc"), &function));
        struct text calls = {0};
        for (uint64_t pc = function.start; pc < function.end; pc += INSTRUCTION_SIZE) {
            struct call_target target = arch_target_of_return(object, pc);
            if (target.symbol || target.address == exported_pointer(object, "collector", 0))
                text_format(&calls, "%s ", FIRST_OF(target.symbol, "collect"));
        }
        assert_true(string_starts_with(text_string(&calls), "elsewhere collect "));
        text_deinit(&calls);
        object_close(object);
    }
}

RUN_TESTS(CASE(the_layout_of_a_context_is_found_without_a_version),
          CASE(the_collector_is_the_first_call_within_the_library),
          CASE(registered_routines_are_found_through_a_helper),
          CASE(a_call_is_followed_through_the_plt))
