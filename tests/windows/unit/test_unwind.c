/* Runs code one instruction at a time, and unwinds the stack at each. The frames must be those of
 * the calls that were seen to be made; and those of RtlVirtualUnwind, where that knows the code. */
#include "check.h"

#include <malloc.h>
#include <winternl.h>

#include "os/os.h"
#include "unwind/unwind.h"

enum { FRAME_LIMIT = 128, TRAP_FLAG = 0x100, LONGEST_CALL = 8 };

typedef void fixture(void (*callee)(void));
fixture pushes, moves, based_on_rbp, based_on_rsi, based_on_r13, pushes_late, large, jumps_directly,
    jumps_by_register, jumps_by_table, jumps_to_leaf, jumps_within, interrupts, interrupted,
    calls_irregular, chained, chained_part, lists_epilogues;

struct stack {
    size_t count;
    struct caller {
        uintptr_t return_address;
        uintptr_t sp;
    } callers[FRAME_LIMIT];
};

static struct address_space space;
static struct native_frame frames[FRAME_LIMIT];
static struct unwinder unwinder = {&space, .frames = frames, .capacity = FRAME_LIMIT};

static struct {
    const char *name;
    bool asks_system;
    bool is_stepping;
    size_t steps;
    CONTEXT last;
    struct stack seen; /* outermost first */
} run;

static void unwind(const CONTEXT *c)
{
    struct registers registers = {{c->Rax, c->Rdx, c->Rcx, c->Rbx, c->Rsi, c->Rdi, c->Rbp, c->Rsp,
                                   c->R8, c->R9, c->R10, c->R11, c->R12, c->R13, c->R14, c->R15,
                                   c->Rip},
                                  REGISTER_BIT(REGISTER_COUNT) - 1};
    unwinder_run(&unwinder, &registers, SIZE_MAX);
}

static void ask_system(CONTEXT context, struct stack *stack)
{
    for (stack->count = 0; stack->count < FRAME_LIMIT; stack->count++) {
        DWORD64 base;
        RUNTIME_FUNCTION *entry = RtlLookupFunctionEntry(context.Rip, &base, NULL);
        CHECK(entry, "%s: no entry at %llx", run.name, context.Rip);
        RtlVirtualUnwind(0, base, context.Rip, entry, &context, &(void *){0}, &(DWORD64){0}, NULL);
        if (context.Rip == 0)
            return;
        memmove(stack->callers + 1, stack->callers, stack->count * sizeof *stack->callers);
        stack->callers[0] = (struct caller){context.Rip, context.Rsp};
    }
}

static void compare(const struct stack *stack, const char *oracle)
{
    uintptr_t offset = frames[0].pc - (uintptr_t)GetModuleHandleW(NULL);
    CHECK(unwinder.reached_root && unwinder.count == stack->count + 1,
          "%s at %llx: %zu frames, but %zu by %s", run.name, offset, unwinder.count,
          stack->count + 1, oracle);
    for (size_t i = 1; i < unwinder.count; i++) {
        const struct caller *caller = &stack->callers[stack->count - i];
        CHECK(frames[i].pc + 1 == caller->return_address && frames[i].sp == caller->sp,
              "%s at %llx: frame %zu differs from %s", run.name, offset, i, oracle);
    }
}

static void follow_calls(const CONTEXT *now)
{
    struct stack *seen = &run.seen;
    uintptr_t top = *(const uintptr_t *)now->Rsp;
    if (run.steps == 0)
        ask_system(*now, seen);
    else if (now->Rsp == run.last.Rsp - sizeof top && top - run.last.Rip - 1 < LONGEST_CALL)
        seen->callers[seen->count++] = (struct caller){top, run.last.Rsp};
    else if (now->Rsp == seen->callers[seen->count - 1].sp)
        seen->count--;
    run.last = *now;
}

static LONG WINAPI check_step(EXCEPTION_POINTERS *exception)
{
    CONTEXT *context = exception->ContextRecord;
    if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP)
        return EXCEPTION_CONTINUE_SEARCH;
    if (!run.is_stepping)
        return EXCEPTION_CONTINUE_EXECUTION;
    follow_calls(context);
    run.steps++;
    /* The second walk is by cached rules. */
    for (int i = 0; i < 2; i++) {
        unwind(context);
        compare(&run.seen, "the calls that were made");
    }
    if (run.asks_system) {
        struct stack stack;
        ask_system(*context, &stack);
        compare(&stack, "RtlVirtualUnwind");
    }
    if (context->Rip == (uintptr_t)chained_part)
        CHECK(frames[0].function == (uintptr_t)chained, "a part is of its primary function");
    context->EFlags |= TRAP_FLAG;
    return EXCEPTION_CONTINUE_EXECUTION;
}

static volatile int total;

static void add(void)
{
    total++;
}

static fixture *inner;

static void call_inner(void)
{
    inner(add);
    total++;
}

static void step_through(const char *name, fixture *outer, bool asks_system)
{
    run.name = name;
    run.asks_system = asks_system;
    run.steps = 0;
    run.is_stepping = true;
    __asm__ volatile("pushfq; orq %0, (%%rsp); popfq; nop" : : "i"(TRAP_FLAG) : "memory", "cc");
    outer(call_inner);
    *(volatile bool *)&run.is_stepping = false;
    __asm__ volatile("" : : : "memory");
    CHECK(run.steps > 5, "%s took %zu steps", name, run.steps);
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

static void compiled(void (*callee)(void))
{
    size_t size = 9000 + (size_t)total % 2;
    char *text = alloca(size);
    int numbers[] = {3, total, 2, 1};
    qsort(numbers, COUNT_OF(numbers), sizeof *numbers, compare_numbers);
    snprintf(text, size, "%d %.1f", numbers[0], total / 3.0);
    callee();
    total += text[0];
}

static void check_interrupt(void)
{
    CONTEXT context;
    RtlCaptureContext(&context);
    unwind(&context);
    CHECK(unwinder.reached_root && frames[2].pc == (uintptr_t)interrupted &&
              frames[2].function == (uintptr_t)interrupts,
          "an interrupted frame's pc is exact");
    total++;
}

static struct stack_bounds own_bounds(void)
{
    ULONG_PTR low;
    ULONG_PTR high;
    GetCurrentThreadStackLimits(&low, &high);
    return (struct stack_bounds){low, high};
}

static DWORD WINAPI sleep_long(void *ready)
{
    unwinder.bounds = own_bounds();
    SetEvent(ready);
    Sleep(INFINITE);
    return 0;
}

static void check_waiting_thread(void)
{
    HANDLE ready = CreateEventW(NULL, TRUE, FALSE, NULL);
    HANDLE thread = CreateThread(NULL, 0, sleep_long, ready, 0, NULL);
    CHECK(WaitForSingleObject(ready, 60000) == WAIT_OBJECT_0, "the thread did not start");
    Sleep(100);
    CONTEXT context = {.ContextFlags = CONTEXT_FULL};
    CHECK(SuspendThread(thread) == 0 && GetThreadContext(thread, &context), "%lu", GetLastError());
    unwind(&context);
    CHECK(unwinder.reached_root && unwinder.count > 3 &&
              frames[unwinder.count - 3].function == (uintptr_t)sleep_long,
          "%zu frames", unwinder.count);
}

static void check_zero_is_not_the_root(void)
{
    uintptr_t stack[64] = {0};
    unwinder.bounds = (struct stack_bounds){(uintptr_t)stack, (uintptr_t)(stack + COUNT_OF(stack))};
    unwind(&(CONTEXT){.Rip = (uintptr_t)pushes, .Rsp = (uintptr_t)stack});
    CHECK(!unwinder.reached_root && unwinder.count == 1, "%zu frames", unwinder.count);
}

static uintptr_t return_address;

static int note_caller(void)
{
    return_address = (uintptr_t)__builtin_return_address(0);
    return 0;
}

/* Code in no library, over a stack of zeros with an old return address into ntdll. */
static void check_guess_needs_the_true_root(void)
{
    void (*sort)(void *, size_t, size_t, int (*)(void));
    FARPROC found = GetProcAddress(GetModuleHandleA("ntdll.dll"), "qsort");
    memcpy(&sort, &found, sizeof sort);
    sort((int[]){0, 0}, 2, sizeof(int), note_caller);
    uintptr_t stack[512] = {0, return_address};
    unwinder.bounds = (struct stack_bounds){(uintptr_t)stack, (uintptr_t)(stack + COUNT_OF(stack))};
    unwind(&(CONTEXT){.Rip = (uintptr_t)&run, .Rsp = (uintptr_t)stack});
    CHECK(!unwinder.reached_root && unwinder.count == 1, "%zu frames", unwinder.count);
}

int main(void)
{
    /* RtlVirtualUnwind takes code without an entry for a leaf, and Wine's knows few jumps. */
    static const struct {
        const char *name;
        fixture *function;
        bool asks_system;
    } fixtures[] = {
#define FIXTURE(name, asks_system) {#name, name, asks_system}
        FIXTURE(pushes, true),           FIXTURE(moves, true),
        FIXTURE(based_on_rbp, true),     FIXTURE(based_on_rsi, true),
        FIXTURE(based_on_r13, true),     FIXTURE(chained, true),
        FIXTURE(pushes_late, false),     FIXTURE(large, false),
        FIXTURE(jumps_directly, false),  FIXTURE(jumps_by_register, false),
        FIXTURE(jumps_by_table, false),  FIXTURE(jumps_to_leaf, false),
        FIXTURE(jumps_within, false),    FIXTURE(lists_epilogues, false),
        FIXTURE(calls_irregular, false),
    };
    space.memory = own_memory;
    PROCESS_BASIC_INFORMATION process;
    CHECK(NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &process,
                                    sizeof process, NULL) == 0,
          "no PEB");
    space.modules.debug_list = (uintptr_t)process.PebBaseAddress->Ldr;
    unwinder.bounds = own_bounds();
    AddVectoredExceptionHandler(TRUE, check_step);
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        for (size_t j = 0; j < COUNT_OF(fixtures); j++) {
            char *name = heap_format("%s > %s", fixtures[i].name, fixtures[j].name);
            inner = fixtures[j].function;
            step_through(name, fixtures[i].function,
                         fixtures[i].asks_system && fixtures[j].asks_system);
            free(name);
        }
    }
    inner = pushes;
    compiled(add);
    step_through("compiled", compiled, false);
    interrupts(check_interrupt);
    check_waiting_thread();
    check_zero_is_not_the_root();
    check_guess_needs_the_true_root();
    return 0;
}
