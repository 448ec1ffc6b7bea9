#include "backend/windows/session.h"

#include "backend/windows/guard.h"
#include "backend/windows/process.h"
#include "backend/windows/system_calls.h"

enum {
    TICK_HZ = 64, /* at which Windows counts CPU time */
    PAUSE_NS = 5000000,
    /* Windows ends a process five seconds after its console is closed. */
    SAVING_LIMIT_MS = 4500,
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
    session->descendants.start_time = process_time_now();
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

static void find_members(struct session *session)
{
    handle_vector found = {0};
    if (descendants_find(&session->descendants, &found) > 0)
        event_queue_note(&session->decoding.queue,
                         "A child process was not recorded: Windows denied access to it.");
    vector_each (process, &found)
        session_add(session, *process, true);
    vector_deinit(&found);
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
            descendants_deinit(&session->descendants);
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
    descendants_deinit(&session->descendants);
    libraries_deinit(&session->settings.libraries);
    pages_destroy(session->settings.workspace, sizeof *session->settings.workspace);
}
