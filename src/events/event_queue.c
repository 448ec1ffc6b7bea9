#include "events/event_queue.h"

#include <inttypes.h>

struct entry_header {
    uint32_t type;
    uint32_t stream;
    uint64_t size;
};

void event_queue_put(struct event_queue *queue, uint32_t type, uint32_t stream, const void *body,
                     size_t size)
{
    struct entry_header header = {type, stream, size};
    lock_acquire(queue->lock);
    text_append_bytes(&queue->pending, &header, sizeof header);
    text_append_bytes(&queue->pending, body, size);
    lock_release(queue->lock);
}

void event_queue_note(struct event_queue *queue, const char *format, ...)
{
    struct text note = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&note, format, arguments);
    va_end(arguments);
    event_queue_put(queue, ENTRY_NOTE, 0, text_string(&note), note.count + 1);
    text_deinit(&note);
}

void event_queue_put_region_times(struct event_queue *queue, uint32_t stream,
                                  const struct region_totals totals[REGION_LIMIT], uint32_t count)
{
    for (uint32_t i = 1; i <= MIN(count, REGION_LIMIT - 1); i++) {
        struct region_time time = {
            .region = i, totals[i].count, totals[i].cpu_ns, totals[i].wall_ns};
        event_queue_put(queue, ENTRY_REGION_TIME, stream, &time, sizeof time);
    }
    uint64_t missed = totals[0].count;
    if (missed > 0)
        event_queue_note(
            queue, "%" PRIu64 " regions were not recorded: a process can have %d, nested 64 deep.",
            missed, REGION_LIMIT - 1);
}

size_t event_queue_size(struct event_queue *queue)
{
    lock_acquire(queue->lock);
    size_t size = queue->pending.count;
    lock_release(queue->lock);
    return size;
}

void event_queue_flush(struct event_queue *queue)
{
    if (event_queue_size(queue) > 0)
        lock_notify(queue->lock);
}

void event_queue_close(struct event_queue *queue)
{
    lock_acquire(queue->lock);
    queue->is_closed = true;
    lock_release(queue->lock);
    lock_notify(queue->lock);
}

bool event_queue_take(struct event_queue *queue, struct text *batch)
{
    text_truncate(batch, 0);
    lock_acquire(queue->lock);
    if (queue->pending.count == 0 && !queue->is_closed)
        lock_wait(queue->lock, NS_PER_SECOND);
    struct text taken = queue->pending;
    queue->pending = *batch;
    *batch = taken;
    bool is_over = queue->is_closed && taken.count == 0;
    lock_release(queue->lock);
    return !is_over;
}

bool event_queue_next(struct cursor *batch, struct entry *entry)
{
    struct entry_header header;
    if (!cursor_copy(batch, &header, sizeof header))
        return false;
    *entry = (struct entry){header.type, header.stream,
                            cursor_over(cursor_take(batch, header.size), header.size)};
    return true;
}

static void *reserve_record(struct event_sink *sink, size_t size)
{
    struct text *record = &((struct queue_sink *)sink)->record;
    text_truncate(record, 0);
    text_repeat(record, '\0', size);
    return record->items;
}

static void commit_record(struct event_sink *sink, void *record, uint32_t type)
{
    const struct queue_sink *own = (struct queue_sink *)sink;
    event_queue_put(own->queue, type, own->stream, record, own->record.count);
}

struct queue_sink event_queue_sink(struct event_queue *queue, uint32_t stream)
{
    return (struct queue_sink){{reserve_record, commit_record, SIZE_MAX}, queue, stream};
}
