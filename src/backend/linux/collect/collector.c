#include "backend/linux/collect/collector.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "backend/linux/collect/counter_reader.h"
#include "base/clock.h"
#include "base/file.h"
#include "sampler/watcher.h"

/* Beyond this much undecoded input the rings are left to fill, and the agents count the loss. */
enum { BACKLOG_LIMIT = 64 << 20 };
enum { REAPING_REST_FACTOR = 50 };
#define LAST_MESSAGES_NS (2 * NS_PER_SECOND)

/* The ring of one process, from its greeting until it ends or execs. */
struct feed {
    pid_t pid;
    uint32_t stream;
    struct ring ring;
    char *r_home;
    struct watcher watcher;
    struct reaper reaper;
    uint32_t last_region;
};

struct error *collector_init(struct collector *collector, struct settings settings,
                             patterns *counted, struct journal *journal)
{
    settings.recorder = (uint64_t)getpid();
    settings.socket_id = clock_now();
    /* The time is unique enough if this fails: only the same user's processes are answered. */
    (void)!getrandom(&settings.socket_id, sizeof settings.socket_id, GRND_NONBLOCK);
    *collector = (struct collector){settings,
                                    journal,
                                    .listener = channel_listen(&settings),
                                    .intake.plans_memory_hook = settings.flags & SETTINGS_MEMORY,
                                    .workspace = heap_pages(sizeof *collector->workspace),
                                    .windows.journal = journal,
                                    .planner = {counted, settings.flags & SETTINGS_MEMORY}};
    if (collector->listener < 0)
        return error_failure("cannot make a socket for the program to report to: %s",
                             strerror(errno));
    return NULL;
}

static struct feed *find_feed(struct collector *collector, pid_t pid)
{
    vector_each (feed, &collector->feeds)
        if (feed->pid == pid)
            return feed;
    return NULL;
}

static bool is_paused(const struct collector *collector)
{
    return collector->is_for_windows && collector->windows.open.count == 0;
}

static void drain_feed(struct collector *collector, struct feed *feed, bool is_gone)
{
    feed->ring.header->perf_period_ns = collector->perf_period_ns;
    feed->ring.header->is_paused = is_paused(collector);
    struct ring_record record;
    for (size_t taken = 0; taken < feed->ring.size && ring_peek(&feed->ring, is_gone, &record);
         taken += record.size + 1) {
        if (record.type != 0 && record.type < ENTRY_PROCESS)
            journal_put(collector->journal, record.type, feed->stream, record.bytes, record.size);
        feed->last_region += record.type == EVENT_REGION;
        ring_consume(&feed->ring, &record);
    }
}

static void take_regions(struct collector *collector, const struct feed *feed)
{
    struct region_totals *totals = feed->ring.header->regions;
    for (uint32_t i = 1; i <= MIN(feed->last_region, REGION_LIMIT - 1); i++) {
        struct region_time time = {
            .region = i, totals[i].count, totals[i].cpu_ns, totals[i].wall_ns};
        journal_put(collector->journal, ENTRY_REGION_TIME, feed->stream, &time, sizeof time);
    }
    if (totals[0].count > 0)
        journal_note(collector->journal,
                     "%lu regions were not recorded: a process can have %d, nested 64 deep.",
                     totals[0].count, REGION_LIMIT - 1);
}

/* Accepts NULL. The last feed takes this one's place. */
static void end_feed(struct collector *collector, struct feed *feed, uint64_t time, bool is_gone)
{
    if (!feed)
        return;
    struct ring_header *header = feed->ring.header;
    header->is_closed = true;
    drain_feed(collector, feed, is_gone);
    watcher_finish(&feed->watcher, time);
    drain_feed(collector, feed, is_gone);
    take_regions(collector, feed);
    reaper_finish(&feed->reaper);
    if (header->has_dropped_memory)
        journal_note(collector->journal,
                     "Memory was recorded for only part of the run, because the recorder "
                     "stood still: the peak and the leaks may be wrong.");
    struct entry_process_end end = {time, header->lost_samples, header->lost_ns,
                                    header->perf_error};
    journal_put(collector->journal, ENTRY_PROCESS_END, feed->stream, &end, sizeof end);
    ring_unmap(&feed->ring);
    free(feed->r_home);
    *feed = collector->feeds.items[--collector->feeds.count];
}

static void describe_r(struct collector *collector, const struct message *hello, struct feed *feed,
                       struct entry_process *process)
{
    struct known_r r =
        intake_r(&collector->intake, hello->r_library, hello->r_home, hello->map.r_bias);
    feed->ring.header->r = r.internals;
    feed->ring.header->vector_allocator = r.vector_allocator;
    feed->r_home = heap_string(hello->r_home);
    process->r_library = heap_string(hello->r_library);
    process->r_home = heap_string(hello->r_home);
    process->r_version = r.version ? heap_string(r.version) : NULL;
    if (r.problem)
        journal_note(collector->journal, "%s", r.problem);
}

static void welcome(struct collector *collector, pid_t pid, const struct message *hello, int fd)
{
    end_feed(collector, find_feed(collector, pid), hello->time, true);
    struct feed feed = {pid, ++collector->last_stream};
    feed.reaper = (struct reaper){&collector->planner, collector->journal, feed.stream};
    collector->has_heard_command |= pid == collector->command_pid;
    if (!heap_has_room(RING_LARGEST) || !ring_map(&feed.ring, fd)) {
        journal_note(collector->journal,
                     "Some processes were not recorded: the recorder could not map their buffers "
                     "(%s).",
                     strerror(fd < 0 ? EMFILE : errno));
        ring_refuse(fd);
        return;
    }
    char *command = proc_command(pid);
    struct entry_process process = {
        .pid = pid,
        .parent = hello->parent,
        .reads_script = hello->reads_script,
        .is_late = hello->is_late,
        .time = hello->time,
        .command = command ? command : heap_string(hello->path),
        .executable = heap_string(hello->path),
    };
    if (hello->r_library[0])
        describe_r(collector, hello, &feed, &process);
    feed.ring.header->perf_period_ns = collector->perf_period_ns;
    if (!watcher_init(&feed.watcher, pid, feed.ring, &hello->map, collector->workspace))
        journal_note(collector->journal,
                     "Waiting was not measured: this kernel has no /proc/PID/schedstat.");
    journal_put(collector->journal, ENTRY_PROCESS, feed.stream, &process, sizeof process);
    vector_push(&collector->feeds, feed);
}

static void take_library(struct collector *collector, pid_t pid, const char *path, int fd)
{
    struct feed *feed = find_feed(collector, pid);
    struct entry_library library;
    if (!feed || !intake_library(&collector->intake, fd, path, feed->r_home, &library))
        return;
    watcher_forget_libraries(&feed->watcher);
    /* The ring and the counters may speak of an earlier library at the same path. */
    drain_feed(collector, feed, false);
    reaper_reap(&feed->reaper);
    journal_put(collector->journal, ENTRY_LIBRARY, feed->stream, &library, sizeof library);
}

static void take_command(struct collector *collector, pid_t pid, const struct message *message)
{
    struct entry_command command = {pid, message->time, message->cpu_ns};
    memcpy(command.name, message->path, sizeof command.name - 1);
    journal_put(collector->journal, ENTRY_COMMAND, 0, &command, sizeof command);
}

/* The journal must have all that came before. */
static void take_window(struct collector *collector, pid_t pid, const struct message *message,
                        int fd, int connection)
{
    vector_each (feed, &collector->feeds) {
        if (is_paused(collector))
            watcher_skip(&feed->watcher);
        else
            watcher_look(&feed->watcher);
        drain_feed(collector, feed, false);
    }
    windows_answer(&collector->windows, pid, message, fd, connection);
    vector_each (feed, &collector->feeds)
        feed->ring.header->is_paused = is_paused(collector);
}

static void handle(struct collector *collector, pid_t pid, const struct message *message, int fd,
                   int connection)
{
    bool asks_to_stop = message->type == MESSAGE_STOP || message->type == MESSAGE_EXITING;
    if (asks_to_stop && pid == collector->command_pid && !collector->stop_request) {
        collector->stop_request = message->type;
        collector->stop_connection = fcntl(connection, F_DUPFD_CLOEXEC, 0);
    }
    if (collector->has_stopped) {
        if (message->type == MESSAGE_HELLO)
            ring_refuse(fd);
        return;
    }
    switch (message->type) {
    case MESSAGE_HELLO: welcome(collector, pid, message, fd); break;
    case MESSAGE_LIBRARY: take_library(collector, pid, message->path, fd); break;
    case MESSAGE_COUNTERS:
    case MESSAGE_CODE:
        if (find_feed(collector, pid))
            reaper_answer(&find_feed(collector, pid)->reaper, message, fd);
        break;
    case MESSAGE_WINDOW_OPEN:
    case MESSAGE_WINDOW_FLUSH:
    case MESSAGE_WINDOW_CLOSE: take_window(collector, pid, message, fd, connection); break;
    case MESSAGE_STARTED:
        end_feed(collector, find_feed(collector, pid), message->time, true);
        break;
    case MESSAGE_ENDED: take_command(collector, pid, message); break;
    case MESSAGE_FAILED:
        journal_note(collector->journal, "%.16s was not sampled: it could not make a buffer (%s).",
                     message->path, strerror(message->error));
        collector->has_heard_command |= pid == collector->command_pid;
        break;
    default: break;
    }
}

bool collector_answer(struct collector *collector)
{
    /* A storm of new processes must not keep the rings from being drained. */
    enum { MESSAGES_AT_ONCE = 64 };
    for (int i = 0; i < MESSAGES_AT_ONCE; i++) {
        pid_t pid;
        int connection = channel_accept(collector->listener, &pid);
        if (connection < 0)
            return false;
        struct message message;
        int fd;
        if (channel_receive(connection, &message, &fd))
            handle(collector, pid, &message, fd, connection);
        if (fd >= 0)
            close(fd);
        close(connection);
    }
    return true;
}

void collector_watch(struct collector *collector)
{
    if (is_paused(collector))
        return;
    vector_each (feed, &collector->feeds)
        watcher_look(&feed->watcher);
}

void collector_drain(struct collector *collector)
{
    uint64_t now = clock_now();
    for (size_t i = collector->feeds.count; i-- > 0;) {
        struct feed *feed = &collector->feeds.items[i];
        if (kill(feed->pid, 0) != 0 && errno == ESRCH)
            end_feed(collector, feed, now, true);
        else if (!collector->is_backed_up)
            drain_feed(collector, feed, false);
    }
    if (now >= collector->reaping_time && !collector->is_backed_up) {
        vector_each (feed, &collector->feeds)
            reaper_reap(&feed->reaper);
        collector->reaping_time =
            now + MAX(NS_PER_SECOND, REAPING_REST_FACTOR * (clock_now() - now));
    }
    windows_close_ended(&collector->windows, false);
    collector->is_backed_up = journal_flush(collector->journal) > BACKLOG_LIMIT;
}

void collector_stop(struct collector *collector, bool has_command_ended)
{
    if (collector->has_stopped)
        return;
    uint64_t now = clock_now();
    /* Many short processes may have come and gone while the recorder was behind. */
    for (uint64_t deadline = now + LAST_MESSAGES_NS;
         collector_answer(collector) && clock_now() < deadline;)
        collector_drain(collector);
    collector->has_stopped = true;
    if (has_command_ended)
        end_feed(collector, find_feed(collector, collector->command_pid), now, true);
    collector_drain(collector);
    while (collector->feeds.count > 0)
        end_feed(collector, vector_last(&collector->feeds), now, false);
    windows_close_ended(&collector->windows, true);
    planner_note_misses(&collector->planner, collector->journal);
    if (!collector->has_heard_command)
        journal_note(collector->journal,
                     "The command could not be sampled: a program that is statically linked "
                     "or set-user-ID does not load mixprof's library.");
}

void collector_close(struct collector *collector)
{
    close(collector->listener);
}

/* The process may have given up waiting, and then it looks for the file itself. */
void collector_reply(struct collector *collector, const struct stop_reply *reply)
{
    if (!collector->stop_request)
        return;
    send(collector->stop_connection, reply, sizeof *reply, MSG_NOSIGNAL);
    close(collector->stop_connection);
}

void collector_deinit(struct collector *collector)
{
    heap_free_pages(collector->workspace, sizeof *collector->workspace);
    intake_deinit(&collector->intake);
    planner_deinit(&collector->planner);
    vector_deinit(&collector->feeds);
}
