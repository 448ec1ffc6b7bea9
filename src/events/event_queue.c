#include "events/event_queue.h"

struct entry_header {
    uint32_t type;
    uint32_t stream;
    uint64_t size;
};

void event_queue_put(struct event_queue *queue, uint32_t type, uint32_t stream, const void *body,
                     size_t size)
{
    struct entry_header header = {type, stream, size};
    pthread_mutex_lock(&queue->lock);
    text_append_bytes(&queue->pending, &header, sizeof header);
    text_append_bytes(&queue->pending, body, size);
    pthread_mutex_unlock(&queue->lock);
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

size_t event_queue_flush(struct event_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    size_t size = queue->pending.count;
    pthread_mutex_unlock(&queue->lock);
    if (size > 0)
        pthread_cond_signal(&queue->wakeup);
    return size;
}

void event_queue_close(struct event_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->wakeup);
}

bool event_queue_take(struct event_queue *queue, struct text *batch)
{
    text_truncate(batch, 0);
    pthread_mutex_lock(&queue->lock);
    if (queue->pending.count == 0 && !queue->is_closed) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec++;
        pthread_cond_timedwait(&queue->wakeup, &queue->lock, &deadline);
    }
    struct text taken = queue->pending;
    queue->pending = *batch;
    *batch = taken;
    bool is_over = queue->is_closed && taken.count == 0;
    pthread_mutex_unlock(&queue->lock);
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
