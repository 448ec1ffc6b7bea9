#include "backend/linux/collect/time_slices.h"

#include <fcntl.h>
#include <unistd.h>

#include "backend/linux/process/proc.h"
#include "os/posix/clock.h"

static int copy_descriptor(int fd)
{
    return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

static void drop(struct time_slices *slices, struct entry_slice *slice)
{
    free(slice->path);
    close(slice->report);
    *slice = slices->open.items[--slices->open.count];
}

static void save(struct time_slices *slices, struct entry_slice *slice, bool is_last, uint64_t time,
                 int connection)
{
    struct entry_slice entry = *slice;
    entry.path = heap_string(slice->path);
    entry.report = copy_descriptor(slice->report);
    entry.reply = copy_descriptor(connection);
    entry.to = time;
    entry.is_last = is_last;
    event_queue_put(slices->queue, ENTRY_SLICE, 0, &entry, sizeof entry);
    event_queue_flush(slices->queue);
    if (is_last)
        drop(slices, slice);
}

void slices_answer(struct time_slices *slices, pid_t pid, const struct message *message, int fd,
                   int connection)
{
    struct entry_slice *found = NULL;
    vector_each (slice, &slices->open)
        found = slice->pid == pid && string_equals(slice->path, message->path) ? slice : found;

    if (message->type != MESSAGE_SLICE_OPEN) {
        if (found)
            save(slices, found, message->type == MESSAGE_SLICE_CLOSE, message->time, connection);
        return;
    }
    if (found)
        drop(slices, found);
    vector_push(&slices->open, (struct entry_slice){pid, heap_string(message->path), clock_now(),
                                                    .period_ns = MAX(message->period_ns, NS_PER_US),
                                                    .counts_waits = message->counts_waits,
                                                    .report = copy_descriptor(fd)});
}

void slices_close_ended(struct time_slices *slices, bool closes_all)
{
    for (size_t i = slices->open.count; i-- > 0;) {
        struct entry_slice *slice = &slices->open.items[i];
        if (closes_all || proc_cpu_ns(slice->pid) == 0)
            save(slices, slice, true, clock_now(), -1);
    }
    if (closes_all)
        vector_deinit(&slices->open);
}
