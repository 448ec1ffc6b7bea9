#include "backend/linux/attach.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "backend/linux/launch/failsafe.h"
#include "backend/linux/process/candidates.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/rates.h"
#include "sampler/sampler.h"

enum {
    /* At the default rate the walks take at most this part of a thread's time, which with its
     * stopping and waking comes to about 2%. */
    STOP_DIVISOR = 70,
    REST_FACTOR = 2, /* the looks do not take a whole core */
    PATIENCE_INTERVALS = 4,
};

#define PATIENCE_NS (200 * NS_PER_MS)
#define SNAPSHOT_LIMIT_NS NS_PER_SECOND

struct session {
    const struct attachment_plan *plan;
    struct target target;
    struct decode_thread decoding;
    struct observer observer;
    int signals;
    sigset_t original_mask;
    bool is_asked_to_end;
    bool is_asked_to_pause;
    uint64_t cpu_ns; /* the process's, at the last look */
    uint64_t end_time;
};

static int hold_signals(sigset_t *original)
{
    static const int held[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(held); i++)
        sigaddset(&set, held[i]);
    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    sigaddset(&set, SIGTTOU);
    sigprocmask(SIG_BLOCK, &set, original);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGXCPU, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return fd;
}

/* Waits until `time` or a signal. */
static void doze(struct session *session, uint64_t time)
{
    struct timespec timeout = clock_timespec(time - MIN(time, clock_now()));
    ppoll(&(struct pollfd){session->signals, POLLIN}, 1, &timeout, NULL);
    for (struct signalfd_siginfo info; read(session->signals, &info, sizeof info) > 0;) {
        session->is_asked_to_pause |= info.ssi_signo == SIGTSTP;
        session->is_asked_to_end |= info.ssi_signo != SIGTSTP && info.ssi_signo != SIGCHLD;
    }
    observer_attend(&session->observer);
}

static void let_go(struct session *session)
{
    uint64_t deadline = clock_now() + PATIENCE_NS;
    while (observer_attend(&session->observer) && clock_now() < deadline)
        doze(session, deadline);
}

static uint64_t mean_interval(const struct session *session, uint64_t busy_ns)
{
    uint64_t period_ns = NS_PER_SECOND / session->plan->rate_hz;
    uint64_t sparing_ns = session->observer.stop_ns * STOP_DIVISOR * ATTACH_DEFAULT_HZ /
                          MAX(session->plan->rate_hz, ATTACH_DEFAULT_HZ);
    return MAX(MAX(period_ns, sparing_ns), REST_FACTOR * busy_ns);
}

/* The intervals are random, and the timer has no slack, so that the looks keep step with nothing.
 */
static void *sample(void *state)
{
    struct session *session = state;
    struct observer *observer = &session->observer;
    uint64_t duration_ns = session->plan->duration_ns;
    uint64_t deadline = duration_ns ? observer->time + duration_ns : UINT64_MAX;
    prctl(PR_SET_TIMERSLACK, 1L);
    for (uint64_t busy_ns = 0; !session->is_asked_to_end && observer->time < deadline;) {
        uint64_t mean_ns = mean_interval(session, busy_ns);
        uint64_t due = observer->time + mean_ns / 2 + hash_word(0, observer->time) % (mean_ns + 1);
        observer->patience_ns = PATIENCE_NS + PATIENCE_INTERVALS * mean_ns;
        while (clock_now() < MIN(due, deadline) && !session->is_asked_to_end)
            doze(session, MIN(due, deadline));
        if (session->is_asked_to_pause) {
            let_go(session);
            kill(getpid(), SIGSTOP);
            session->is_asked_to_pause = false;
        }
        const char *shortage = failsafe_find_shortage();
        if (shortage)
            event_queue_note(&session->decoding.queue,
                             "The recording ended early, because the recorder %s.", shortage);
        if (shortage || !target_is_alive(&session->target))
            break;

        uint64_t start_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
        observer_look(observer);
        event_queue_flush(&session->decoding.queue);
        session->cpu_ns = proc_cpu_ns(session->target.process.pid) ?: session->cpu_ns;
        busy_ns = (busy_ns * 7 + clock_read(CLOCK_THREAD_CPUTIME_ID) - start_ns) / 8;
    }
    session->end_time = clock_now();
    let_go(session);
    return NULL;
}

static void *take_snapshot(void *state)
{
    struct session *session = state;
    struct observer *observer = &session->observer;
    observer->takes_one = true;
    for (uint64_t deadline = clock_now() + SNAPSHOT_LIMIT_NS;
         clock_now() < deadline && !session->is_asked_to_end && target_is_alive(&session->target);
         doze(session, clock_now() + NS_PER_MS)) {
        observer_look(observer);
        if (observer_has_seen_all(observer))
            break;
    }
    session->end_time = clock_now();
    return NULL;
}

static void note_what_is_missing(struct session *session)
{
    pid_t pid = session->target.process.pid;
    struct event_queue *queue = &session->decoding.queue;
    char *successor = target_is_alive(&session->target) ? NULL : proc_executable(pid);
    if (successor)
        event_queue_note(queue, "The recording ended when the process became %s.", successor);
    free(successor);

    pid_vector below = {0};
    candidates_below(pid, &below);
    if (below.count > 0)
        event_queue_note(queue,
                         "Not recorded: the R processes below it (%zu). Attach to each, as to %d.",
                         below.count, below.items[0]);
    vector_deinit(&below);
}

/* The tracing has a thread of its own, whose end releases any thread that has yet to stop. */
static struct error *observe(struct session *session, void *(*work)(void *session))
{
    struct decode_thread *decoding = &session->decoding;
    const struct attachment_plan *plan = session->plan;
    decode_thread_begin(
        decoding,
        (struct run){.asked_hz = plan->rate_hz,
                     .origin = RUN_ATTACHED,
                     .period_ns = NS_PER_SECOND / (plan->rate_hz ?: ATTACH_DEFAULT_HZ)},
        NULL);
    decoding->decoder.run.command =
        arena_string(&decoding->decoder.arena, session->target.process.command);
    decoding->on_progress = plan->on_progress;
    decoding->rights = session->target.rights;
    if (decoding->rights.forbid_sources)
        event_queue_note(
            &decoding->queue,
            "Source files were not read, since that could not be done with the process's "
            "own rights and view of the files.");
    uint64_t first_cpu_ns = session->cpu_ns = proc_cpu_ns(plan->pid);
    struct error *error = observer_init(&session->observer, &session->target, &decoding->queue);
    if (error)
        return error;

    session->signals = hold_signals(&session->original_mask);
    if (plan->on_start)
        plan->on_start(plan->pid);
    decode_thread_start_decoding(decoding);
    pthread_t tracer;
    if (pthread_create(&tracer, NULL, work, session) == 0)
        pthread_join(tracer, NULL);
    else
        work(session);
    if (plan->output)
        note_what_is_missing(session);
    observer_finish(&session->observer);
    decode_thread_await(decoding, NULL);
    decoding->decoder.run.cpu_ns = session->cpu_ns - first_cpu_ns;
    return NULL;
}

static struct error *run(struct session *session, void *(*work)(void *session))
{
    struct error *error = target_init(&session->target, session->plan->pid)
                              ?: decode_thread_open(&session->decoding, session->plan->output,
                                                    session->plan->on_remark);
    if (!error && (error = observe(session, work)))
        decode_thread_discard(&session->decoding);
    free(session->target.problem);
    rights_deinit(&session->target.rights);
    return error;
}

static struct error *release_signals(const struct session *session, struct error *error)
{
    /* An impatient second Ctrl-C must not cost the summary. */
    for (struct signalfd_siginfo info; read(session->signals, &info, sizeof info) > 0;)
        continue;
    close(session->signals);
    sigprocmask(SIG_SETMASK, &session->original_mask, NULL);
    return error;
}

struct error *session_record(const struct attachment_plan *plan, struct saved_profile *saved)
{
    struct session session = {plan};
    return run(&session, sample)
               ?: release_signals(
                      &session, decode_thread_publish(&session.decoding, session.end_time, saved));
}

struct error *session_snapshot(pid_t pid, struct profile **profile)
{
    struct session session = {&(struct attachment_plan){pid}};
    return run(&session, take_snapshot)
               ?: release_signals(&session, decode_thread_read(&session.decoding, session.end_time,
                                                               "the snapshot", profile));
}
