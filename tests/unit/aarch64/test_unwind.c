/* AArch64's unwinder, at every instruction of a traced program and of the C library. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdio.h>

#include "arch/aarch64/frame_layout.h"
#include "arch/aarch64/instructions.h"
#include "testing.h"
#include "trace.h"
#include "unwind/eh_frame/cfi.h"
#include "unwind/unwind.h"

enum { FRAME_LIMIT = 64, STACK_SIZE = 1 << 20, CHUNK_SIZE = 1 << 16 };
#define SYSTEM_CALL 0xd4000001

struct piece {
    struct trace_mapping range;
    const char *bytes;
};

struct moment {
    struct trace_step step;
    struct piece stack;
};

struct trace {
    struct text bytes;
    VECTOR(struct moment) moments;
    VECTOR(struct piece) mappings;
    const struct moment *now;
    struct native_frame frames[FRAME_LIMIT];
    struct unwinder unwinder;
    size_t outer_count; /* of the frames that are the tracer's own */
};

static const void *view_piece(const struct piece *piece, uintptr_t address, size_t size)
{
    bool holds = address >= piece->range.start && address < piece->range.end &&
                 size <= piece->range.end - address;
    return holds ? piece->bytes + (address - piece->range.start) : NULL;
}

static const void *view(void *source, uintptr_t address, size_t size)
{
    const struct trace *trace = source;
    const void *bytes = view_piece(&trace->now->stack, address, size);
    vector_each (mapping, &trace->mappings)
        bytes = FIRST_OF(bytes, view_piece(mapping, address, size));
    return bytes;
}

static void run_tracer(const char *build, struct text *output)
{
    char *command = heap_format(QEMU " " SAMPLES "/tracer " SAMPLES "/frames-%s.so", build);
    FILE *pipe = popen(command, "r"); /* NOLINT(cert-env33-c) */
    static char chunk[CHUNK_SIZE];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, pipe)) > 0;)
        text_append_bytes(output, chunk, size);
    assert_int_equal(pclose(pipe), 0);
    free(command);
}

static void trace_init(struct trace *trace, const char *build)
{
    static struct address_space space;
    *trace = (struct trace){0};
    run_tracer(build, &trace->bytes);
    struct cursor input = cursor_over(trace->bytes.items, trace->bytes.count);
    for (struct trace_step step; cursor_copy(&input, &step, sizeof step) && step.depth != 0;) {
        struct trace_mapping stack = {step.handler[REGISTER_SP], step.stack_end};
        vector_push(&trace->moments,
                    (struct moment){step, {stack, cursor_take(&input, stack.end - stack.start)}});
    }
    for (struct trace_mapping range; cursor_copy(&input, &range, sizeof range);)
        vector_push(&trace->mappings,
                    (struct piece){range, cursor_take(&input, range.end - range.start)});
    assert_in_range(trace->moments.count, 300, 3000);

    const struct trace_step *first = (const struct trace_step *)text_string(&trace->bytes);
    memset(&space, 0, sizeof space);
    space.memory = (struct memory){view, trace};
    space.modules.debug_list = first->debug_list;
    trace->unwinder = (struct unwinder){
        &space, {first->stack_end - STACK_SIZE, first->stack_end}, trace->frames, FRAME_LIMIT};
}

static void trace_deinit(struct trace *trace)
{
    text_deinit(&trace->bytes);
    vector_deinit(&trace->moments);
    vector_deinit(&trace->mappings);
}

/* Whether the walk is complete. It fails the test if any frame is false. The first `skipped` frames
 * are not the sample's. */
static bool walk(struct trace *trace, const uint64_t *values, uint64_t known, size_t skipped)
{
    const struct trace_step *step = &trace->now->step;
    struct registers registers = {0};
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (known & REGISTER_BIT(i))
            registers_set(&registers, i, values[i]);
    struct unwinder *unwinder = &trace->unwinder;
    unwinder_run(unwinder, &registers, SIZE_MAX);

    assert_true(unwinder->count > skipped);
    const struct native_frame *frames = trace->frames + skipped;
    size_t count = unwinder->count - skipped;
    assert_int_equal(frames[0].pc, step->registers[REGISTER_PC]);
    /* Without the link register, a leaf's caller may be placed at its start. */
    struct cfi_entry caller = {0};
    if (count > 1 && !(known & REGISTER_BIT(REGISTER_LINK)))
        cfi_find(&unwinder->space->memory,
                 unwinder->space->modules.slots[frames[1].module].unwind_header,
                 step->returns[step->depth - 1] - 1, &caller);
    for (size_t i = 1; i < count && i <= step->depth; i++)
        if (frames[i].pc + 1 != step->returns[step->depth - i] &&
            (i != 1 || frames[i].pc != caller.start))
            fail_msg("frame %zu is false at %#zx", i,
                     frames[0].pc - unwinder->space->modules.slots[frames[0].module].bias);
    if (unwinder->reached_root) {
        trace->outer_count = FIRST_OF(trace->outer_count, count - step->depth);
        assert_int_equal(count, step->depth + trace->outer_count);
    }
    return unwinder->reached_root;
}

static const uint64_t all_registers = REGISTER_BIT(REGISTER_COUNT) - 1;

/* Gives how many walks were incomplete. */
static size_t walk_all(const char *build)
{
    struct trace trace;
    trace_init(&trace, build);
    size_t incomplete = 0;
    uint64_t signatures = 0;
    vector_each (moment, &trace.moments) {
        trace.now = moment;
        signatures |= moment->step.registers[REGISTER_LINK] >> 48;
        bool is_complete = walk(&trace, moment->step.registers, all_registers, 0);
        /* From the handler, there are its frame and the signal's. */
        assert_int_equal(walk(&trace, moment->step.handler, all_registers, 2), is_complete);
        incomplete += !is_complete;
    }
    assert_int_equal(signatures != 0, string_equals(build, "protected"));
    trace_deinit(&trace);
    return incomplete;
}

/* The two instructions after the call in switching_caller cannot be told from those of a leaf. */
enum { AMBIGUOUS_STEPS = 2 };

TEST(every_instruction_has_its_true_stack)
{
    assert_int_equal(walk_all("O0"), AMBIGUOUS_STEPS);
    assert_int_equal(walk_all("O2"), AMBIGUOUS_STEPS);
}

TEST(signed_return_addresses_are_followed)
{
    assert_int_equal(walk_all("protected"), AMBIGUOUS_STEPS);
}

/* Of over 300 steps. What is lost is in the switches, which need their caller's record and entry,
 * and in a frame so large that its size is put in a register. */
enum { MOST_LOST_STEPS = 30 };

TEST(code_without_frame_records_or_unwind_entries_is_followed)
{
    assert_in_range(walk_all("no-records"), 0, MOST_LOST_STEPS);
    assert_in_range(walk_all("no-entries"), 0, MOST_LOST_STEPS);
}

TEST(a_thread_known_only_by_sp_and_pc_has_no_false_frame)
{
    static const char *const builds[] = {"O0", "O2", "protected", "no-records", "no-entries"};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        struct trace trace;
        trace_init(&trace, builds[i]);
        int complete_waits = 0;
        vector_each (moment, &trace.moments) {
            trace.now = moment;
            const uint64_t *values = moment->step.registers;
            bool is_complete =
                walk(&trace, values, REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC), 0);
            uint32_t before =
                instruction_at(&trace.unwinder.space->memory, values[REGISTER_PC] - 4);
            complete_waits += is_complete && before == SYSTEM_CALL;
        }
        assert_int_equal(complete_waits, string_starts_with(builds[i], "no-") ? 0 : 4);
        trace_deinit(&trace);
    }
}

static bool find_rule(const struct object *object, uint64_t pc, struct cfi_rule *rule)
{
    struct cfi_entry entry;
    return cfi_find(&object->memory, object->module.unwind_header, pc, &entry) &&
           cfi_rule_at(&entry, pc, rule);
}

TEST(rules_agree_with_libdw)
{
    struct object *object = object_open_path(LIBC);
    Dwarf_CFI *theirs = dwarf_getcfi_elf(object->parser);
    int compared = 0;
    for (uint64_t pc = 0; pc < object->module.code_end; pc += 25 * (uint64_t)INSTRUCTION_SIZE) {
        struct cfi_rule rule = {0};
        Dwarf_Frame *frame = NULL;
        Dwarf_Op space[3];
        Dwarf_Op *operations;
        size_t count;
        if (dwarf_cfi_addrframe(theirs, pc, &frame) == 0 &&
            dwarf_frame_cfa(frame, &operations, &count) == 0 && count == 1) {
            assert_true(find_rule(object, pc, &rule));
            assert_int_equal(rule.cfa_register, operations->number);
            assert_int_equal(rule.cfa_offset, operations->number2);
            int column = dwarf_frame_info(frame, NULL, NULL, NULL);
            assert_int_equal(dwarf_frame_register(frame, column, space, &operations, &count), 0);
            bool is_saved = count == 2 && operations[0].atom == DW_OP_call_frame_cfa;
            assert_int_equal(rule.registers[REGISTER_PC].method == CFI_AT_OFFSET, is_saved);
            if (is_saved)
                assert_int_equal(rule.registers[REGISTER_PC].operand, operations[1].number);
            compared++;
        }
        free(frame);
    }
    assert_true(compared > 5000);
    dwarf_cfi_end(theirs);
    object_close(object);
}

/* The compiler's tables are the judge of what is read from the code alone. */
TEST(the_code_of_libc_shows_the_frames_that_its_table_describes)
{
    struct object *object = object_open_path(LIBC);
    size_t described = 0;
    size_t found = 0;
    size_t wrong = 0;
    for (uint64_t pc = 0; pc < object->module.code_end; pc += 7 * (uint64_t)INSTRUCTION_SIZE) {
        struct cfi_rule rule;
        struct frame_layout layout;
        if (!find_rule(object, pc, &rule) || rule.cfa_register != REGISTER_SP ||
            instruction_at(&object->memory, pc) == 0xd503201f /* padding */)
            continue;
        described++;
        if (!frame_layout_find(&object->memory, pc, 0, object->module.code_end, &layout) ||
            layout.sp.base != REGISTER_SP)
            continue;
        found++;
        /* Between its saving and the first call, the return address is in both places. */
        const struct cfi_recipe *saved = &rule.registers[REGISTER_PC];
        bool are_both_saved = layout.pc.kind == ORIGIN_STORED && saved->method == CFI_AT_OFFSET;
        wrong += layout.sp.offset != rule.cfa_offset ||
                 (are_both_saved && layout.pc.offset != rule.cfa_offset + saved->operand);
    }
    assert_true(described > 20000 && found > described * 3 / 4);
    assert_int_equal(wrong, 0);
    object_close(object);
}

TEST(a_return_address_is_inside_its_frame_in_the_loader_too)
{
    struct object *object = object_open_path(LOADER);
    int saved = 0;
    for (uint64_t pc = 0; pc < object->module.code_end; pc += INSTRUCTION_SIZE) {
        struct cfi_rule rule;
        if (find_rule(object, pc, &rule) && rule.cfa_register == REGISTER_SP &&
            rule.registers[REGISTER_PC].method == CFI_AT_OFFSET) {
            assert_true(rule.registers[REGISTER_PC].operand < 0);
            saved++;
        }
    }
    assert_true(saved > 5000);
    object_close(object);
}

RUN_TESTS(CASE(a_return_address_is_inside_its_frame_in_the_loader_too),
          CASE(every_instruction_has_its_true_stack), CASE(signed_return_addresses_are_followed),
          CASE(code_without_frame_records_or_unwind_entries_is_followed),
          CASE(a_thread_known_only_by_sp_and_pc_has_no_false_frame), CASE(rules_agree_with_libdw),
          CASE(the_code_of_libc_shows_the_frames_that_its_table_describes))
