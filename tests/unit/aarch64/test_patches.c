/* Planning AArch64 patches, and running them under QEMU: see run_patches.c. */
#include "testing.h"

#include <capstone.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "arch/aarch64/disassembler.h"
#include "os/os.h"
#include "unwind/unwind.h"

static const char *const builds[] = {"O0", "O2", "protected"};

struct sample {
    char *path;
    struct object *object;
    struct branch_analysis analysis;
};

/* Passes each function's symbol to `analysis` as the planner does, if that is not NULL. Returns the
 * address of the one called `name`. */
static uint64_t read_symbols(const struct object *object, struct branch_analysis *analysis,
                             const char *name)
{
    uint64_t address = 0;
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object->parser, section));)
        for (int i = 0; gelf_getshdr(section, &header)->sh_type == SHT_SYMTAB &&
                        gelf_getsym(elf_getdata(section, NULL), i, &symbol);
             i++) {
            if (analysis && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
                branch_analysis_note_pointer(analysis, symbol.st_value);
            if (string_equals(elf_strptr(object->parser, header.sh_link, symbol.st_name), name))
                address = symbol.st_value;
        }
    return address;
}

static void sample_init(struct sample *sample, const char *build, bool has_names)
{
    sample->path = heap_format("%s/entries-%s.so", SAMPLES, build);
    sample->object = object_open_path(sample->path);
    assert_non_null(sample->object);
    branch_analysis_init(&sample->analysis, sample->object, unwind_is_function_start);
    read_symbols(sample->object, has_names ? &sample->analysis : NULL, "");
    vector_each (function, &sample->analysis.functions)
        function->is_wanted = !function->is_part;
    branch_analysis_run(&sample->analysis);
}

static void sample_deinit(struct sample *sample)
{
    branch_analysis_deinit(&sample->analysis);
    object_close(sample->object);
    free(sample->path);
}

static const struct analysed_function *function_of(struct sample *sample, const char *name)
{
    const struct analysed_function *function =
        branch_analysis_find(&sample->analysis, read_symbols(sample->object, NULL, name));
    assert_non_null(function);
    return function;
}

static enum obstacle obstacle_of(struct sample *sample, const char *name)
{
    return branch_analysis_plan(&sample->analysis, function_of(sample, name), &(struct patch){0});
}

/* Patches all that can be, and gives what the trial prints. */
static void run_trial(struct sample *sample, const char *trial, struct text *output)
{
    char plan[] = "/tmp/mixprof-plan-XXXXXX";
    int fd = mkstemp(plan);
    struct patch patch;
    vector_each (function, &sample->analysis.functions)
        if (function->is_wanted &&
            branch_analysis_plan(&sample->analysis, function, &patch) == OBSTACLE_NONE)
            assert_int_equal(write(fd, &patch, sizeof patch), sizeof patch);
    assert_int_equal(close(fd), 0);
    char *command = heap_format("%s %s/run_patches %s %s %s && echo passed", QEMU, SAMPLES,
                                sample->path, plan, trial);
    bool has_run = program_transform((char *[]){"sh", "-c", command, NULL}, output);
    unlink(plan);
    free(command);
    assert_true(has_run && string_ends_with(text_string(output), "passed\n"));
}

static void check_trial(const char *build, const char *trial, const char *expected)
{
    struct sample sample;
    struct text output = {0};
    sample_init(&sample, build, true);
    run_trial(&sample, trial, &output);
    assert_text(&output, expected);
    sample_deinit(&sample);
}

TEST(what_cannot_be_patched_says_why)
{
    struct sample sample;
    sample_init(&sample, "O2", true);
    assert_int_equal(obstacle_of(&sample, "only_a_pad"), OBSTACLE_SHORT);
    assert_int_equal(obstacle_of(&sample, "system_call"), OBSTACLE_UNUSUAL);
    assert_int_equal(obstacle_of(&sample, "exclusive"), OBSTACLE_UNUSUAL);
    assert_int_equal(obstacle_of(&sample, "calls_a_register"), OBSTACLE_UNUSUAL);
    assert_int_equal(obstacle_of(&sample, "loops"), OBSTACLE_JUMPED_TO);
    assert_int_equal(obstacle_of(&sample, "loops_by_cbgt"), OBSTACLE_JUMPED_TO);
    assert_int_equal(obstacle_of(&sample, "loops_past_a_pad"), OBSTACLE_JUMPED_TO);
    assert_int_equal(obstacle_of(&sample, "entered_past_a_pad"), OBSTACLE_JUMPED_TO);
    assert_int_equal(obstacle_of(&sample, "switches_to_its_entry"), OBSTACLE_JUMPED_TO);
    assert_int_equal(obstacle_of(&sample, "switches_from_its_entry"), OBSTACLE_JUMPED_TO);
    assert_int_equal(obstacle_of(&sample, "switches_elsewhere"), OBSTACLE_NONE);
    assert_int_equal(obstacle_of(&sample, "is_pointed_at"), OBSTACLE_NONE);
    sample_deinit(&sample);
}

TEST(functions_are_known_without_names_by_what_leads_to_them)
{
    for (size_t i = 1; i < COUNT_OF(builds); i++) {
        struct sample sample;
        sample_init(&sample, builds[i], false);
        assert_int_equal(obstacle_of(&sample, "leaf"), OBSTACLE_NONE);
        assert_int_equal(obstacle_of(&sample, "pointed_at"), OBSTACLE_NONE);
        assert_int_equal(obstacle_of(&sample, "nothing_plain"), OBSTACLE_NONE);
        assert_int_equal(obstacle_of(&sample, "jumped_to"), OBSTACLE_NONE);
        assert_int_equal(obstacle_of(&sample, "cold_part"), OBSTACLE_DOUBTFUL);
        assert_int_equal(function_of(&sample, "jumped_to")->jumper,
                         function_of(&sample, "ends_in_a_jump")->start);
        assert_int_equal(function_of(&sample, "exported")->jumper,
                         function_of(&sample, "jumps_through_the_linker")->start);
        assert_int_equal(function_of(&sample, "leaf")->jumper, 0);
        sample_deinit(&sample);
    }
}

static const void *view_instruction(void *instruction, uintptr_t address, size_t size)
{
    (void)address, (void)size;
    return instruction;
}

/* The address that an instruction has worked out from its own, by Capstone; or 0. */
static uint64_t relative_address(const cs_insn *decoded)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    const cs_arm64_op *last = &detail->operands[MAX(detail->op_count, 1) - 1];
    bool can_be =
        string_in_words(decoded->mnemonic, "b b.* bc.* bl cbz cbnz tbz tbnz adr adrp") ||
        (string_in_words(decoded->mnemonic, "ldr ldrsw prfm") && !strchr(decoded->op_str, '['));
    return can_be && last->type == ARM64_OP_IMM ? (uint64_t)last->imm : 0;
}

static bool refers_to(const struct patch *patch, uint64_t address)
{
    bool is_found = memcmp(patch->code + PATCH_POINTER_OFFSET, &address, sizeof address) == 0;
    for (size_t i = 0; i < patch->step_count; i++)
        is_found |= patch->steps[i].field != 0 &&
                    patch->address + (uint64_t)(int64_t)patch->steps[i].target == address;
    return is_found;
}

TEST(any_instruction_is_copied_or_keeps_the_address_that_capstone_gives_it)
{
    const uint64_t address = 0x512345678;
    uint32_t instruction;
    struct object object = {.memory = {view_instruction, &instruction}};
    csh capstone;
    assert_int_equal(cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &capstone), CS_ERR_OK);
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    size_t copied = 0;
    size_t rewritten = 0;
    for (int i = 0; i < 300000; i++) {
        instruction = (uint32_t)random_below(UINT64_C(1) << 32);
        struct patch patch = {address};
        cs_insn *decoded;
        if (prologue_move(&(struct disassembler){&object}, address + 8, &patch) != OBSTACLE_NONE ||
            cs_disasm(capstone, (const uint8_t *)&instruction, 4, address, 1, &decoded) != 1)
            continue;
        uint64_t target = relative_address(decoded);
        if (target ? !refers_to(&patch, target) : memcmp(patch.code, &instruction, 4) != 0)
            fail_msg("%08x: %s %s", instruction, decoded->mnemonic, decoded->op_str);
        *(target ? &rewritten : &copied) += 1;
        cs_free(decoded, 1);
    }
    cs_close(&capstone);
    assert_true(copied > 30000 && rewritten > 30000);
}

/* Adds up the lines for one function, and gives their number too. */
static uint64_t calls_of(const struct text *output, uint64_t start, size_t *counters)
{
    uint64_t calls = 0;
    *counters = 0;
    for (char *at = (char *)text_string(output); *at != 'p'; at++) {
        bool is_match = strtoull(at, &at, 10) == start;
        calls += strtoull(at, &at, 10) * is_match;
        *counters += is_match;
    }
    return calls;
}

TEST(patched_code_leaves_every_register_as_before_and_is_counted)
{
    static const struct {
        const char *name;
        uint64_t calls;
        size_t sites;
    } expected[] = {
        {"exercise", 1, 1},  {"leaf", 1, 1},     {"keeps_registers", 1, 1}, {"recurses", 41, 2},
        {"jumped_to", 7, 1}, {"exported", 7, 1}, {"pointed_at", 7, 1},      {"hooked", 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        struct sample sample;
        struct text output = {0};
        size_t sites;
        sample_init(&sample, builds[i], true);
        run_trial(&sample, "counting", &output);
        for (size_t j = 0; j < COUNT_OF(expected); j++) {
            uint64_t start = function_of(&sample, expected[j].name)->start;
            assert_int_equal(calls_of(&output, start, &sites), expected[j].calls);
            assert_int_equal(sites, expected[j].sites);
        }
        uint64_t table = object_export(sample.object, "entries");
        size_t count = 0;
        for (uint64_t entry; (entry = object_pointer(sample.object, table + 8 * count)); count++)
            assert_int_equal(calls_of(&output, entry, &sites), 2);
        assert_int_equal(count, 86);
        text_deinit(&output);
        sample_deinit(&sample);
    }
}

TEST(each_thread_has_its_own_counter)
{
    check_trial("protected", "threads", "passed\n");
}

TEST(a_full_table_loses_counts_and_nothing_else)
{
    check_trial("protected", "full", "passed\n");
}

TEST(every_instruction_of_a_stub_unwinds_as_the_function_does)
{
    check_trial("protected", "unwinding", "passed\n");
}

TEST(a_hook_can_call_a_function_that_signs_its_return_address)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++)
        check_trial(builds[i], "hook", "passed\n");
}

TEST(pages_are_guarded_after_a_patch_if_they_were_before)
{
    check_trial("protected", "guard", "111passed\n");
    check_trial("O2", "guard", "000passed\n");
}

TEST(stubs_go_in_any_gap_within_reach_or_nothing_changes)
{
    check_trial("O2", "crowd", "passed\n");
}

RUN_TESTS(CASE(what_cannot_be_patched_says_why),
          CASE(functions_are_known_without_names_by_what_leads_to_them),
          CASE(any_instruction_is_copied_or_keeps_the_address_that_capstone_gives_it),
          CASE(patched_code_leaves_every_register_as_before_and_is_counted),
          CASE(each_thread_has_its_own_counter), CASE(a_full_table_loses_counts_and_nothing_else),
          CASE(every_instruction_of_a_stub_unwinds_as_the_function_does),
          CASE(a_hook_can_call_a_function_that_signs_its_return_address),
          CASE(pages_are_guarded_after_a_patch_if_they_were_before),
          CASE(stubs_go_in_any_gap_within_reach_or_nothing_changes))
