/* Usage: run_patches LIBRARY PLAN TRIAL
 *
 * A program for AArch64, which test_patches.c runs under QEMU. It patches samples/entries.c with
 * the agent's own code, by the patches in the file PLAN, and fails if the trial does. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/linux/agent/agent.h"
#include "backend/linux/agent/detours.h"
#include "backend/linux/machine.h"
#include "backend/linux/plugins/count/counter.h"
#include "base/hash.h"

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

enum { PATCH_LIMIT = 256, THREAD_COUNT = 4, THREAD_CALLS = 50000, LIMIT_SECONDS = 300 };

static void *library;
static uintptr_t bias;
static struct patch patches[PATCH_LIMIT];
static size_t patch_count;

_Noreturn static void fail(int line, const char *condition)
{
    fprintf(stderr, "%s:%d: %s\n", __FILE__, line, condition);
    _exit(1);
}

void *agent_map_at(uintptr_t address, size_t size)
{
    void *block = mmap((void *)address, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

void agent_unmap(void *block, size_t size)
{
    if (block)
        munmap(block, size);
}

static uintptr_t symbol(const char *name)
{
    void *address = dlsym(library, name);
    CHECK(address);
    return (uintptr_t)address;
}

struct state {
    uint64_t x[30];
    uint64_t flags;
    uint64_t sp;
    uint64_t vectors[4];
};

/* Loads the registers, goes to x28 without the need for a landing pad, and stores them again. */
void call_with(struct state *state);
extern const char call_with_return[];
__asm__(".macro each_pair operation, base\n"
        "    \\operation x2, x3, [\\base, 16]; \\operation x4, x5, [\\base, 32]\n"
        "    \\operation x6, x7, [\\base, 48]; \\operation x8, x9, [\\base, 64]\n"
        "    \\operation x10, x11, [\\base, 80]; \\operation x12, x13, [\\base, 96]\n"
        "    \\operation x14, x15, [\\base, 112]; \\operation x16, x17, [\\base, 128]\n"
        "    \\operation x18, x19, [\\base, 144]; \\operation x20, x21, [\\base, 160]\n"
        "    \\operation x22, x23, [\\base, 176]; \\operation x24, x25, [\\base, 192]\n"
        "    \\operation x26, x27, [\\base, 208]; \\operation x28, x29, [\\base, 224]\n"
        "    \\operation q0, q1, [\\base, 256]; \\operation x0, x1, [\\base]\n"
        ".endm\n"
        ".text; .globl call_with, call_with_return\n"
        "call_with: sub sp, sp, 304; each_pair stp, sp; str x30, [sp, 288]\n"
        "    mov x1, sp; str x1, [x0, 248]; ldr x1, [x0, 240]; msr nzcv, x1\n"
        "    each_pair ldp, x0; adr x30, call_with_return; mov x27, x30; ret x28\n"
        "call_with_return: ldr x30, [sp]; each_pair stp, x30; mrs x1, nzcv; str x1, [x30, 240]\n"
        "    each_pair ldp, sp; ldr x30, [sp, 288]; add sp, sp, 304; ret");

static struct state state;

/* Each condition is true for one of the two inputs. */
static uint64_t call_entry(uintptr_t entry, bool input)
{
    for (size_t i = 0; i < COUNT_OF(state.x); i++)
        state.x[i] = hash_word(1, i);
    for (size_t i = 0; i < COUNT_OF(state.vectors); i++)
        state.vectors[i] = hash_word(2, i);
    state.x[0] = input ? UINT64_MAX : 0;
    state.x[28] = entry;
    state.flags = input ? 0xf0000000 : 0;
    call_with(&state);
    return hash_word(hash_bytes(state.flags, state.x, sizeof state.x),
                     hash_bytes(0, state.vectors, sizeof state.vectors));
}

static uint64_t call_everything(void)
{
    uint64_t hash = (uint64_t)((long (*)(void))symbol("exercise"))();
    for (const uintptr_t *entry = (const uintptr_t *)symbol("entries"); *entry; entry++)
        hash = hash_word(hash_word(hash, call_entry(*entry, false)), call_entry(*entry, true));
    return hash;
}

static void write_counter(void *unused, size_t index, unsigned char *prelude)
{
    (void)unused;
    counter_write_prelude(prelude, (uint32_t)index);
}

static struct detours *install_counters(void)
{
    return detours_install(&(struct detour_request){
        bias, patches, patch_count, COUNTER_PRELUDE_SIZE, write_counter, NULL, counter_undo_prelude,
        (uintptr_t)counter_code, (uintptr_t)counter_code_end});
}

static size_t counters_used(void)
{
    return counters->used / sizeof(struct counter);
}

static uint64_t total_count(void)
{
    uint64_t total = 0;
    for (size_t i = 0; i < counters_used(); i++)
        total += counters->items[i].count;
    return total;
}

static const struct patch *patch_of(uintptr_t function)
{
    const struct patch *patch = patches;
    for (; bias + patch->address - patch->lead != function; patch++)
        CHECK(patch + 1 < patches + patch_count);
    return patch;
}

/* Prints each counter's function and count. */
static void try_counting(void)
{
    uint64_t expected = call_everything();
    struct detours *detours = install_counters();
    CHECK(detours && detours_are_in_place(detours));
    CHECK(call_everything() == expected);
    detours_remove(detours);
    CHECK(!detours_are_in_place(detours) && call_everything() == expected);
    for (const struct counter *one = counters->items; one < counters->items + counters_used();
         one++)
        printf("%lu %lu\n", patches[one->function].address - patches[one->function].lead,
               one->count);
}

static void *call_often(void *function)
{
    for (long i = 0; i < THREAD_CALLS; i++)
        ((long (*)(long))(uintptr_t)function)(i);
    return NULL;
}

static void try_threads(void)
{
    CHECK(install_counters());
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++)
        CHECK(pthread_create(&threads[i], NULL, call_often, (void *)symbol("exported")) == 0);
    for (int i = 0; i < THREAD_COUNT; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK(counters_used() == THREAD_COUNT &&
          total_count() == (uint64_t)THREAD_COUNT * THREAD_CALLS);
}

/* Every bucket starts with a counter that is for something else, and there is room for one more. */
static void try_full_table(void)
{
    uint64_t expected = call_everything();
    CHECK(install_counters());
    for (size_t i = 0; i < COUNT_OF(counters->buckets); i++)
        counters->buckets[i] = offsetof(struct counters, items);
    counters->used = (COUNTER_LIMIT - 1) * sizeof(struct counter);
    CHECK(call_everything() == expected && call_everything() == expected);
    CHECK(counters->items[COUNTER_LIMIT - 1].count == 2 && counters->items[0].count == 0);
    CHECK(counters->items[COUNTER_LIMIT - 1].next == offsetof(struct counters, items));
    CHECK(counters_used() > COUNTER_LIMIT && counters->libraries[0].start == 0);
}

/* Each instruction of a stub is made a breakpoint, which is taken out as it is met. */
static struct breakpoint {
    uint32_t *place;
    uint32_t instruction;
} breakpoints[PATCH_LIMIT];
static size_t breakpoint_count;
static size_t breakpoints_met;
static const struct patch *stepped;

static void put_instruction(uint32_t *place, uint32_t instruction)
{
    uintptr_t page = (uintptr_t)place & -(uintptr_t)getpagesize();
    CHECK(mprotect((void *)page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    machine_write_entry((uintptr_t)place, (const unsigned char *)&instruction);
}

static void set_breakpoints(uintptr_t start, size_t size)
{
    for (uint32_t *place = (uint32_t *)start; (uintptr_t)place < start + size; place++) {
        breakpoints[breakpoint_count++] = (struct breakpoint){place, *place};
        put_instruction(place, 0xd4200000);
    }
}

static void meet_breakpoint(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    struct registers registers;
    registers_from_context(&registers, context);
    for (size_t i = 0; i < breakpoint_count; i++)
        if ((uintptr_t)breakpoints[i].place == registers.value[REGISTER_PC])
            put_instruction(breakpoints[i].place, breakpoints[i].instruction);
    breakpoints_met++;
    CHECK(detours_resolve(&registers));
    uintptr_t entry = bias + stepped->address;
    bool has_run = registers.value[REGISTER_PC] == entry + PATCH_JUMP_SIZE;
    bool has_pushed = has_run && memcmp(stepped->original, "\xfd\x7b\xbf\xa9", 4) == 0;
    bool has_called = has_run && stepped->original[3] == 0x94;
    CHECK(has_run || registers.value[REGISTER_PC] == entry);
    CHECK(registers.value[REGISTER_SP] == state.sp - (has_pushed ? 16 : 0));
    CHECK(code_address(registers.value[REGISTER_LINK]) ==
          (has_called ? entry + PATCH_JUMP_SIZE : (uintptr_t)call_with_return));
    for (unsigned i = 19; i <= REGISTER_FP; i++)
        CHECK(registers.value[i] == state.x[i] || i == 27);
}

static void try_unwinding(void)
{
    CHECK(install_counters());
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = meet_breakpoint, .sa_flags = SA_SIGINFO},
              NULL);
    size_t calls = 0;
    for (const uintptr_t *entry = (const uintptr_t *)symbol("entries"); *entry; entry++) {
        stepped = patch_of(*entry);
        uintptr_t jump = bias + stepped->address;
        uintptr_t stub = jump + (uintptr_t)((int32_t)(*(uint32_t *)jump << 6) >> 4);
        set_breakpoints(stub, 5 * sizeof(uint32_t)); /* the prelude's data follow */
        set_breakpoints(stub + COUNTER_PRELUDE_SIZE, stepped->step_count * sizeof(uint32_t));
        set_breakpoints((uintptr_t)counter_code, (size_t)(counter_code_end - counter_code));
        breakpoints_met = 0;
        call_entry(*entry, false);
        call_entry(*entry, true);
        calls += 2;
        /* The two that step along a bucket's list may not have been reached. */
        CHECK(breakpoints_met + 2 >= breakpoint_count);
        for (; breakpoint_count > 0; breakpoint_count--)
            put_instruction(breakpoints[breakpoint_count - 1].place,
                            breakpoints[breakpoint_count - 1].instruction);
    }
    CHECK(calls > 0 && total_count() == calls);
}

static long (*unhooked)(long);

static long hook(long i)
{
    return unhooked(i) * 1000;
}

static void write_hook(void *patch, size_t index, unsigned char *prelude)
{
    (void)index;
    unhooked = (long (*)(long))machine_write_hook(prelude, patch, bias, (uintptr_t)hook);
}

static void try_hook(void)
{
    long (*function)(long) = (long (*)(long))symbol("hooked");
    struct patch patch = *patch_of((uintptr_t)function);
    long expected = function(9);
    CHECK(detours_install(
        &(struct detour_request){bias, &patch, 1, HOOK_PRELUDE_SIZE, write_hook, &patch}));
    CHECK(function(9) == expected * 1000);
}

static sigjmp_buf refusal;

static void take_refusal(int signal)
{
    siglongjmp(refusal, signal);
}

/* The first entry has no landing pad. */
static bool is_guarded(void)
{
    signal(SIGILL, take_refusal);
    if (sigsetjmp(refusal, true) != 0)
        return true;
    (*(void (**)(void))symbol("entries"))();
    return false;
}

/* Prints whether the library's pages are guarded: at first, while patched, and afterwards. */
static void try_guard(void)
{
    printf("%d", is_guarded());
    struct detours *detours = install_counters();
    CHECK(detours);
    printf("%d", is_guarded());
    detours_remove(detours);
    printf("%d", is_guarded());
}

/* Every page within reach is taken, and then a few are given back. */
static void try_crowd(void)
{
    uint64_t expected = call_everything();
    uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t reach = (uintptr_t)1 << PATCH_JUMP_RANGE_BITS;
    size_t gap = 2 * round_up(patch_count * sizeof(struct patch), page) + page;
    uintptr_t taken = 0;
    uintptr_t last_gap = 0;
    for (uintptr_t at = bias - reach; at < bias + reach + gap; at += page) {
        void *block = agent_map_at(at, page);
        taken = (uintptr_t)block == at ? taken + page : 0;
        last_gap = taken >= gap && at < bias + reach - gap ? at + page - gap : last_gap;
        if ((uintptr_t)block != at)
            agent_unmap(block, page);
    }
    CHECK(!install_counters() && errno == ENOMEM && call_everything() == expected);
    CHECK(last_gap != 0 && munmap((void *)last_gap, gap) == 0);
    CHECK(install_counters() && call_everything() == expected && total_count() > 0);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } trials[] = {{"counting", try_counting},   {"threads", try_threads}, {"full", try_full_table},
                  {"unwinding", try_unwinding}, {"hook", try_hook},       {"guard", try_guard},
                  {"crowd", try_crowd}};
    CHECK(count == 4);
    alarm(LIMIT_SECONDS);
    struct link_map *map;
    library = dlopen(words[1], RTLD_NOW);
    CHECK(library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0);
    bias = map->l_addr;
    FILE *plan = fopen(words[2], "rb");
    CHECK(plan);
    patch_count = fread(patches, sizeof *patches, PATCH_LIMIT, plan);
    CHECK(feof(plan) && fclose(plan) == 0);
    counters = agent_map_at(0, sizeof *counters);
    CHECK(counters && !machine_has_shadow_stack());
    for (size_t i = 0; i < COUNT_OF(trials); i++)
        if (string_equals(words[3], trials[i].name)) {
            trials[i].run();
            return 0;
        }
    return 1;
}
