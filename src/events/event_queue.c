#include "events/event_queue.h"

struct entry_header {
    uint32_t type;
    uint32_t stream;
    uint64_t size;
};

void journal_put(struct journal *journal, uint32_t type, uint32_t stream, const void *body,
                 size_t size)
{
    struct entry_header header = {type, stream, size};
    pthread_mutex_lock(&journal->lock);
    text_append_bytes(&journal->pending, &header, sizeof header);
    text_append_bytes(&journal->pending, body, size);
    pthread_mutex_unlock(&journal->lock);
}

void journal_note(struct journal *journal, const char *format, ...)
{
    struct text note = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&note, format, arguments);
    va_end(arguments);
    journal_put(journal, ENTRY_NOTE, 0, text_string(&note), note.count + 1);
    text_deinit(&note);
}

size_t journal_flush(struct journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    size_t size = journal->pending.count;
    pthread_mutex_unlock(&journal->lock);
    if (size > 0)
        pthread_cond_signal(&journal->wakeup);
    return size;
}

void journal_close(struct journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    journal->is_closed = true;
    pthread_mutex_unlock(&journal->lock);
    pthread_cond_signal(&journal->wakeup);
}

bool journal_take(struct journal *journal, struct text *batch)
{
    text_truncate(batch, 0);
    pthread_mutex_lock(&journal->lock);
    if (journal->pending.count == 0 && !journal->is_closed) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec++;
        pthread_cond_timedwait(&journal->wakeup, &journal->lock, &deadline);
    }
    struct text taken = journal->pending;
    journal->pending = *batch;
    *batch = taken;
    bool is_over = journal->is_closed && taken.count == 0;
    pthread_mutex_unlock(&journal->lock);
    return !is_over;
}

bool journal_next(struct cursor *batch, struct entry *entry)
{
    struct entry_header header;
    if (!cursor_copy(batch, &header, sizeof header))
        return false;
    *entry = (struct entry){header.type, header.stream,
                            cursor_over(cursor_take(batch, header.size), header.size)};
    return true;
}
