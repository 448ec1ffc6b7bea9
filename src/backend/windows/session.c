#include "backend/windows/session.h"

#include "backend/windows/guard.h"
#include "backend/windows/process.h"
#include "backend/windows/system_calls.h"

enum {
    TICK_HZ = 64, /* at which Windows counts CPU time */
    PAUSE_NS = 5000000,
    JOB_LIMIT = 4096,
    /* Windows ends a process five seconds after its console is closed. */
    SAVING_LIMIT_MS = 4500,
};

/* A process of the job that is not recorded. While its handle is open, no other gets its id. */
struct stranger {
    DWORD pid;
    HANDLE handle; /* NULL if it was refused */
    bool is_own;   /* mixprof's */
    bool is_listed;
};

static atomic_bool is_interrupted;
static atomic_bool is_closing;

/* This runs on a thread of its own. After any event but the two keys, the process ends when it
 * returns, or sooner if the profile has been saved. */
static BOOL WINAPI take_console_event(DWORD event)
{
    is_interrupted = true;
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) {
        is_closing = true;
        Sleep(SAVING_LIMIT_MS);
    }
    return TRUE;
}

bool session_take_interrupt(void)
{
    return atomic_exchange(&is_interrupted, false) || is_closing;
}

struct error *session_open(struct session *session, const char *output,
                           void (*on_remark)(const char *sentence))
{
    system_calls_init();
    struct error *error =
        FIRST_OF(guard_start(), decode_thread_open(&session->decoding, output, on_remark));
    if (error)
        return error;
    SetConsoleCtrlHandler(take_console_event, TRUE);
    session->settings.libraries.queue = &session->decoding.queue;
    session->settings.workspace = pages_create(sizeof *session->settings.workspace);
    return NULL;
}

void session_begin(struct session *session, const char *command, const struct script *script)
{
    struct decoder *decoder = &session->decoding.decoder;
    session->start_time = process_time_now();
    decode_thread_begin(&session->decoding,
                        (struct run){.asked_hz = session->rate_hz,
                                     .tick_hz = TICK_HZ,
                                     .origin = RUN_ATTACHED,
                                     .period_ns = NS_PER_SECOND / session->rate_hz},
                        script);
    decoder->run.command = arena_string(&decoder->arena, FIRST_OF(command, ""));
}

struct member *session_add(struct session *session, HANDLE process, bool is_new)
{
    vector_push(&session->members, member_create(&session->settings, process, is_new));
    return *vector_last(&session->members);
}

struct member *session_find(const struct session *session, DWORD pid)
{
    vector_each (member, &session->members)
        if ((DWORD)(*member)->target.pid == pid)
            return *member;
    return NULL;
}

static struct stranger *find_stranger(const struct session *session, DWORD pid)
{
    vector_each (stranger, &session->strangers)
        if (stranger->pid == pid)
            return stranger;
    return NULL;
}

/* When R records itself, its job also has the recorder, what that starts, and what R started during
 * earlier recordings. */
static void meet(struct session *session, DWORD pid)
{
    HANDLE process = process_open(pid);
    if (!process && GetLastError() == ERROR_ACCESS_DENIED)
        event_queue_note(&session->decoding.queue,
                         "A child process was not recorded: Windows denied access to it.");
    DWORD parent = process ? process_facts(process).parent : 0;
    const struct stranger *known_parent = find_stranger(session, parent);
    bool is_own = pid == GetCurrentProcessId() || parent == GetCurrentProcessId() ||
                  (known_parent && known_parent->is_own);
    if (process && !is_own && process_is_alive(process) &&
        process_start_time(process) >= session->start_time)
        session_add(session, process, true);
    else
        vector_push(&session->strangers, (struct stranger){pid, process, is_own, true});
}

static void find_members(struct session *session)
{
    static union {
        JOBOBJECT_BASIC_PROCESS_ID_LIST list;
        ULONG_PTR room[JOB_LIMIT];
    } found;
    if (!session->job || (!QueryInformationJobObject(session->job, JobObjectBasicProcessIdList,
                                                     &found, sizeof found, NULL) &&
                          GetLastError() != ERROR_MORE_DATA))
        return;
    const ULONG_PTR *pids =
        found.room + offsetof(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList) / sizeof *pids;
    for (DWORD i = 0; i < found.list.NumberOfProcessIdsInList; i++) {
        struct stranger *stranger = find_stranger(session, (DWORD)pids[i]);
        if (stranger)
            stranger->is_listed = true;
        else if (!session_find(session, (DWORD)pids[i]))
            meet(session, (DWORD)pids[i]);
    }
    size_t kept = 0;
    vector_each (stranger, &session->strangers) {
        if (stranger->is_listed)
            session->strangers.items[kept++] =
                (struct stranger){stranger->pid, stranger->handle, stranger->is_own};
        else if (stranger->handle)
            CloseHandle(stranger->handle);
    }
    session->strangers.count = kept;
}

/* Returns the longest that a stop has taken of late. */
static uint64_t look(struct session *session)
{
    uint64_t stop_ns = 0;
    size_t kept = 0;
    vector_each (member, &session->members) {
        if (!process_is_alive((*member)->process)) {
            session->cpu_ns += member_destroy(*member);
            continue;
        }
        member_look(*member);
        stop_ns = MAX(stop_ns, (*member)->sampler.stop_ns);
        session->members.items[kept++] = *member;
    }
    session->members.count = kept;
    event_queue_flush(&session->decoding.queue);
    return stop_ns;
}

static void end_members(struct session *session)
{
    vector_each (member, &session->members)
        session->cpu_ns += member_destroy(*member);
    vector_deinit(&session->members);
}

/* The priority, which needs no privilege, keeps this thread on its core while another is suspended.
 */
void session_sample(struct session *session, bool (*is_over)(void *state), void *state)
{
    decode_thread_start(&session->decoding);
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    for (uint64_t due = clock_now() + NS_PER_MS, busy_ns = 0; !is_over(state);) {
        uint64_t now = clock_now();
        if (!guard_is_alive() && session->members.count > 0) {
            event_queue_note(&session->decoding.queue,
                             "Only the first %.1f s were recorded, because the second mixprof.exe, "
                             "which keeps R safe, was ended.",
                             clock_seconds(now - session->decoding.decoder.start_time));
            end_members(session);
            session->job = NULL;
        }
        if (now < due) {
            clock_sleep(MIN(due - now, PAUSE_NS));
            continue;
        }
        find_members(session);
        uint64_t stop_ns = look(session);
        /* Reading a new library is rare, and says little of the looks to come. */
        busy_ns = (busy_ns * 7 + MIN(clock_now() - now, 2 * busy_ns + PAUSE_NS)) / 8;
        due = sampler_next_time(now, sampler_mean_interval(session->rate_hz, stop_ns, busy_ns));
    }
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_NORMAL);
    session->end_time = clock_now();
}

void session_finish(struct session *session, struct waiting_user user)
{
    end_members(session);
    session_take_interrupt();
    decode_thread_await(&session->decoding, user);
    session->decoding.decoder.run.cpu_ns = session->cpu_ns;
}

void session_close(struct session *session)
{
    vector_each (stranger, &session->strangers)
        if (stranger->handle)
            CloseHandle(stranger->handle);
    vector_deinit(&session->strangers);
    libraries_deinit(&session->settings.libraries);
    pages_destroy(session->settings.workspace, sizeof *session->settings.workspace);
}
