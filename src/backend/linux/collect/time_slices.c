#include "backend/linux/collect/time_slices.h"

#include <fcntl.h>
#include <unistd.h>

#include "backend/linux/process/proc.h"
#include "base/clock.h"

static int copy_descriptor(int fd)
{
    return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

static void drop(struct windows *windows, struct entry_window *window)
{
    free(window->path);
    close(window->report);
    *window = windows->open.items[--windows->open.count];
}

static void save(struct windows *windows, struct entry_window *window, bool is_last, uint64_t time,
                 int connection)
{
    struct entry_window entry = *window;
    entry.path = heap_string(window->path);
    entry.report = copy_descriptor(window->report);
    entry.reply = copy_descriptor(connection);
    entry.to = time;
    entry.is_last = is_last;
    journal_put(windows->journal, ENTRY_WINDOW, 0, &entry, sizeof entry);
    journal_flush(windows->journal);
    if (is_last)
        drop(windows, window);
}

void windows_answer(struct windows *windows, pid_t pid, const struct message *message, int fd,
                    int connection)
{
    struct entry_window *found = NULL;
    vector_each (window, &windows->open)
        found = window->pid == pid && string_equals(window->path, message->path) ? window : found;

    if (message->type != MESSAGE_WINDOW_OPEN) {
        if (found)
            save(windows, found, message->type == MESSAGE_WINDOW_CLOSE, message->time, connection);
        return;
    }
    if (found)
        drop(windows, found);
    vector_push(&windows->open,
                (struct entry_window){pid, heap_string(message->path), clock_now(),
                                      .period_ns = MAX(message->period_ns, NS_PER_US),
                                      .counts_waits = message->counts_waits,
                                      .report = copy_descriptor(fd)});
}

void windows_close_ended(struct windows *windows, bool closes_all)
{
    for (size_t i = windows->open.count; i-- > 0;) {
        struct entry_window *window = &windows->open.items[i];
        if (closes_all || proc_cpu_ns(window->pid) == 0)
            save(windows, window, true, clock_now(), -1);
    }
    if (closes_all)
        vector_deinit(&windows->open);
}
