/* Signal-safe. */
#include "agent/output.h"

#include <sys/prctl.h>

#include "agent/agent.h"
#include "base/clock.h"
#include "base/macros.h"

#include "base/guest.h"

static bool send(enum event_type type, const void *fixed, size_t fixed_size,
                 const struct span *strings, size_t string_count)
{
    size_t size = fixed_size;
    for (size_t i = 0; i < string_count; i++)
        size += strings[i].size + 1;
    char *record = ring_reserve(&agent.ring, size);
    if (!record)
        return false;
    memcpy(record, fixed, fixed_size);
    char *at = record + fixed_size;
    for (size_t i = 0; i < string_count; i++) {
        memcpy(at, strings[i].bytes, strings[i].size);
        at += strings[i].size + 1; /* reserved space is zeroed */
    }
    ring_commit(record, type);
    return true;
}

/* A fault between reserving and committing would block the ring, so strings are touched first. */
static struct span touched(struct span span)
{
    enum { STRIDE = 1024 };
    const volatile char *bytes = span.bytes;
    for (size_t i = 0; i < span.size; i += STRIDE)
        (void)bytes[i];
    if (span.size > 0)
        (void)bytes[span.size - 1];
    return span;
}

static bool send_module(void *receiver, uint32_t slot, const struct module *module)
{
    (void)receiver;
    struct event_module event = {slot, module->bias, module->fingerprint};
    struct span path = memory_string(&agent.space->memory, module->path, PATH_MAX);
    return send(EVENT_MODULE, &event, sizeof event, &path, 1);
}

static bool send_function(void *receiver, const struct r_function_definition *function)
{
    (void)receiver;
    struct event_function event = {function->number, function->flags, function->source,
                                   function->line};
    struct span strings[] = {touched(function->name), touched(function->package)};
    return send(EVENT_FUNCTION, &event, sizeof event, strings, COUNT_OF(strings));
}

static bool send_source(void *receiver, const struct r_source_definition *source)
{
    (void)receiver;
    struct event_source event = {source->number, source->script_line};
    struct span strings[] = {touched(source->file), touched(source->folder), source->text};
    return send(EVENT_SOURCE, &event, sizeof event, strings, COUNT_OF(strings));
}

const struct definition_sink output_definitions = {send_module, send_function, send_source, NULL};

void output_thread(struct thread *thread, enum event_type type)
{
    struct event_thread event = {.tid = thread->tid, .creator = thread->creator};
    prctl(PR_GET_NAME, event.name);
    if (type == EVENT_THREAD_NAME && memcmp(event.name, thread->name, sizeof event.name) == 0)
        return;
    event.time = clock_now();
    event.cpu_ns = thread->clocks.cpu_ns;
    if (send(type, &event, sizeof event, NULL, 0))
        memcpy(thread->name, event.name, sizeof event.name);
}

bool output_sample(struct thread *thread, struct event_sample sample)
{
    struct item_buffer stack = thread->stack;
    const struct item_buffer *previous = &thread->previous_stack;
    size_t limit = MIN(stack.count, previous->count);
    size_t shared = 0;
    /* A slot that was defined again keeps its number, so its old items must not be shared. */
    if (thread->module_serial != agent.space->modules.last_serial)
        limit = 0;
    while (shared < limit &&
           memcmp(&stack.items[shared], &previous->items[shared], sizeof *stack.items) == 0)
        shared++;
    sample.tid = thread->tid;
    sample.shared = (uint32_t)shared;
    sample.count = stack.count - shared;

    size_t size = sample.count * sizeof *stack.items;
    struct event_sample *record = ring_reserve(&agent.ring, sizeof sample + size);
    if (!record)
        return false;
    *record = sample;
    memcpy(record + 1, stack.items + shared, size);
    ring_commit(record, EVENT_SAMPLE);
    thread->module_serial = agent.space->modules.last_serial;
    thread->stack = thread->previous_stack;
    thread->previous_stack = stack;
    return true;
}

void output_unsampled(const struct thread *thread, uint64_t cpu_ns)
{
    struct event_unsampled event = {thread->tid, clock_now(), cpu_ns};
    if (cpu_ns > 0 && !send(EVENT_UNSAMPLED, &event, sizeof event, NULL, 0))
        agent.ring.header->lost_ns += cpu_ns;
}
