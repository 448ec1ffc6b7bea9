/* Usage: record PID >r-VERSION.txt
 *
 * Prints what the R walker needs of a process that is asleep: its native frames, and each byte that
 * a merge reads. `make recordings` runs this on nested.R, and unit/recording.h reads the result. */
#include <stdio.h>

#include "backend/linux/process/proc.h"
#include "backend/linux/process/r_process.h"
#include "base/clock.h"
#include "sampler/remote_walker.h"

enum { SECONDS_TRIED = 30 };

static struct memory real;
static VECTOR(struct stack_bounds) ranges;

static const void *view_and_log(void *source, uintptr_t address, size_t size)
{
    (void)source;
    const void *bytes = memory_view(&real, address, size);
    if (bytes)
        vector_push(&ranges, (struct stack_bounds){address, address + size});
    return bytes;
}

static int compare_ranges(const void *a, const void *b)
{
    return COMPARE(((const struct stack_bounds *)a)->low, ((const struct stack_bounds *)b)->low);
}

static void print_memory(void)
{
    vector_sort(&ranges, compare_ranges);
    uintptr_t end = 0;
    vector_each (range, &ranges) {
        if (range->low > end)
            printf("\nmemory %lx ", end = range->low);
        for (; end < range->high; end++)
            printf("%02x", *(const unsigned char *)memory_view(&real, end, 1));
    }
    printf("\n");
}

static void print_state(const struct remote_walker *walker)
{
    const struct r_internals *internals = &walker->runtime.internals;
    printf("internals %lx %lx %lx", internals->bytecode, internals->bytecode_pc,
           internals->promises);
    for (int i = 0; i < R_EXPORT_COUNT; i++)
        printf("\nexport %x %lx", i, walker->runtime.exports[i]);
    printf("\nstack %lx %lx", walker->unwinder.bounds.low, walker->unwinder.bounds.high);
    for (size_t i = 0; i < walker->unwinder.count; i++) {
        const struct native_frame *frame = &walker->unwinder.frames[i];
        printf("\nframe %lx %lx %lx %x", frame->pc, frame->sp, frame->function, frame->module);
    }
}

/* R is quiet for a second only once it has reached the sleep. */
static bool await_sleep(const struct target *target, struct registers *registers)
{
    struct thread_times before = {0};
    struct thread_times after = {0};
    for (int i = 0; i < SECONDS_TRIED; i++, before = after) {
        clock_sleep(NS_PER_SECOND);
        if (target->operations->thread_times(target->pid, target->pid, &after) &&
            after.run_ns == before.run_ns)
            return target->operations->thread_state(target->pid, target->pid, registers) ==
                   THREAD_BLOCKED;
    }
    return false;
}

int main(int count, char **arguments)
{
    pid_t pid = count == 2 ? (pid_t)strtol(arguments[1], NULL, 10) : 0;
    struct target target = proc_target(pid);
    struct registers registers;
    struct r_process process;
    if (!await_sleep(&target, &registers) || r_process_init(&process, pid) || process.problem) {
        fputs("record: that is no sleeping R whose frames can be read\n", stderr);
        return 1;
    }
    struct remote_workspace *workspace = pages_create(sizeof *workspace);
    struct remote_walker *walker =
        remote_walker_create(pid, &process.map, &process.internals, workspace);
    struct remote_thread thread = {pid, process.map.stack, {process.target}};
    struct queue_sink sink = event_queue_sink(&(struct event_queue){lock_create()}, 0);
    struct encoder encoder = {&sink.sink, &walker->space.memory};
    if (!remote_walker_walk(walker, &thread, &registers, &encoder))
        return 1;

    /* A new R walker remembers nothing, so it reads all that it needs. */
    real = walker->space.memory;
    struct r_walker *r = pages_create(sizeof *r);
    walker_init(r, &(struct memory){view_and_log}, &walker->runtime, &workspace->r);
    struct definition_sink definitions = encoder_sink(&encoder);
    if (!walker_merge(&walker->unwinder, r, &definitions, &walker->stack))
        return 1;
    print_state(walker);
    print_memory();
    return fflush(stdout) != 0;
}
