#include "agent/threads.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/output.h"
#include "agent/sampler.h"
#include "agent/signals.h"
#include "base/clock.h"

enum {
    /* The handler needs its own stack: on a nearly full one, a signal would crash the program. */
    SIGNAL_STACK_SIZE = 128 * 1024,
};

__thread struct thread *current_thread;

static pthread_key_t exit_key;

static struct thread *thread_create(size_t frame_limit)
{
    size_t item_limit = frame_limit * ITEMS_A_FRAME;
    size_t size = SIGNAL_STACK_SIZE + sizeof(struct thread) +
                  frame_limit * sizeof(struct native_frame) +
                  2 * item_limit * sizeof(struct stack_item);
    char *mapping = agent_map(size);
    if (!mapping)
        return NULL;
    struct thread *thread = (struct thread *)(mapping + SIGNAL_STACK_SIZE);
    struct native_frame *frames = (struct native_frame *)(thread + 1);
    struct stack_item *items = (struct stack_item *)(frames + frame_limit);
    thread->unwinder = (struct unwinder){agent.space, .frames = frames, .capacity = frame_limit};
    thread->stack = (struct item_buffer){items, item_limit, 0};
    thread->previous_stack = (struct item_buffer){items + item_limit, item_limit, 0};
    thread->mapping = mapping;
    thread->mapping_size = size;
    return thread;
}

static void thread_run(struct thread *thread)
{
    thread->tid = (pid_t)syscall(SYS_gettid);
    thread->previous_stack.count = 0;
    thread->owed_ns = thread->owed_deep_ns = 0;
    current_thread = thread;
    clocks_start(&thread->clocks, thread->tid);
    output_thread(thread, EVENT_THREAD_START);
    atomic_signal_fence(memory_order_seq_cst);
    thread->is_running = true;
}

static void thread_adopt(struct thread *thread, struct stack_bounds bounds)
{
    thread->unwinder.bounds = bounds;
    stack_t existing;
    if (sigaltstack(NULL, &existing) == 0 && (existing.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = thread->mapping, .ss_size = SIGNAL_STACK_SIZE}, NULL);
    thread_run(thread);
    /* Many pools start their threads with every signal blocked. */
    signals_allow_samples();
}

void threads_end_current(void)
{
    struct thread *thread = current_thread;
    if (!thread || !thread->is_running)
        return;
    thread->is_running = false;
    atomic_signal_fence(memory_order_seq_cst);
    output_unsampled(thread, clocks_stop(&thread->clocks) + thread->owed_ns + thread->owed_deep_ns);
    output_thread(thread, EVENT_THREAD_END);
}

static void thread_destroy(void *state)
{
    struct thread *thread = state;
    threads_end_current();
    current_thread = NULL;
    stack_t existing;
    if (sigaltstack(NULL, &existing) == 0 && existing.ss_sp == thread->mapping &&
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0)
        return;
    munmap(thread->mapping, thread->mapping_size);
}

void threads_start_main(void)
{
    struct thread *thread = thread_create(MAIN_FRAME_LIMIT);
    if (!thread || pthread_key_create(&exit_key, thread_destroy) != 0) {
        agent.is_sampling = false;
        return;
    }
    thread->is_main = true;
    thread_adopt(thread, agent.hello.map.stack);
}

void threads_forget_after_fork(void)
{
    if (current_thread)
        current_thread->is_running = false;
}

void threads_resume_after_fork(void)
{
    if (!current_thread)
        return;
    current_thread->creator = 0;
    thread_run(current_thread);
}

static void *thread_main(void *state)
{
    struct thread *thread = state;
    /* glibc keeps a thread's descriptor at the top of its stack. */
    uintptr_t high = (uintptr_t)pthread_self();
    pthread_setspecific(exit_key, thread);
    thread_adopt(thread, (struct stack_bounds){high - thread->stack_size, high});
    errno = 0;
    return thread->routine(thread->argument);
}

static size_t stack_size_of(const pthread_attr_t *attributes)
{
    size_t size = 0;
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORTED int pthread_create(pthread_t *id, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument)
{
    agent_start();
    struct thread *thread = agent.is_sampling ? thread_create(OTHER_FRAME_LIMIT) : NULL;
    if (!thread)
        return NEXT_FUNCTION(pthread_create)(id, attributes, routine, argument);
    thread->routine = routine;
    thread->argument = argument;
    thread->stack_size = stack_size_of(attributes);
    thread->creator = current_thread ? current_thread->tid : 0;
    thread->creation_time = clock_now();
    sampler_record_creation(thread->creation_time);
    int error = NEXT_FUNCTION(pthread_create)(id, attributes, thread_main, thread);
    if (error != 0)
        munmap(thread->mapping, thread->mapping_size);
    return error;
}

/* glibc's version does not go through pthread_create. It too returns the routine's int in the
 * register of a pointer, and thrd_join reads the low half. */
EXPORTED int thrd_create(thrd_t *id, thrd_start_t routine, void *argument)
{
    int error = pthread_create(id, NULL, (void *(*)(void *))(uintptr_t)routine, argument);
    if (error == 0)
        return thrd_success;
    return error == ENOMEM ? thrd_nomem : thrd_error;
}
