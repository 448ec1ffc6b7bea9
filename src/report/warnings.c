#include "report/warnings.h"

#include <math.h>

#include "base/clock.h"
#include "base/rates.h"
#include "report/rows_text.h"

enum {
    /* A share of a half is then good to 10 points, 19 times out of 20. */
    ENOUGH_SAMPLES = 100,
    COMMANDS_LISTED = 4,
    NOTES_LISTED = 3,
    /* Less than this share of the CPU time is not worth a line. */
    NOTABLE_DIVISOR = 50,
};

#define NOTABLE_NS (50 * NS_PER_MS)

static bool is_notable(uint64_t ns, uint64_t whole_ns)
{
    return ns > MAX(whole_ns / NOTABLE_DIVISOR, NOTABLE_NS);
}

static uint64_t explained_cpu_ns(const struct view *view)
{
    const struct profile *profile = view->profile;
    uint64_t ns = view->census->cpu_ns;
    for (uint32_t i = 1; i <= profile->counts[TABLE_PROCESS]; i++)
        ns += profile->processes[i].cpu_ns;
    for (uint32_t i = 1; i <= profile->counts[TABLE_RUN]; i++)
        ns += profile->runs[i].lost_ns;
    return ns;
}

/* The kernel's account lacks the processes that nobody waited for, as cluster workers are. */
uint64_t trust_job_cpu_ns(const struct view *view)
{
    uint64_t kernel_ns = 0;
    for (uint32_t i = 1; i <= view->profile->counts[TABLE_RUN]; i++)
        kernel_ns += view->profile->runs[i].cpu_ns;
    return MAX(kernel_ns, explained_cpu_ns(view));
}

static const char *format_rate(struct page *page, double hz)
{
    double unit = pow(10, floor(log10(MAX(hz, 10))) - 1);
    hz = round(hz / unit) * unit;
    return arena_format(&page->scratch, "%g %s", hz < 1000 ? hz : hz / 1000,
                        hz < 1000 ? "Hz" : "kHz");
}

struct rate {
    double hz;
    double tick_share; /* of the time */
};

/* R's start-up is sampled at the tick, so it counts only if there is nothing else. */
static struct rate measure_rate(const struct view *view)
{
    struct weight sampled[2] = {0};
    uint64_t tick_ns[2] = {0};
    vector_each (leaf, &view->leaves) {
        bool is_work = leaf->category != CATEGORY_LOADING;
        if (leaf->tally->key.clock == SAMPLE_TICK || leaf->tally->key.clock == SAMPLE_PERF)
            weight_add(&sampled[is_work], leaf->tally->weight);
        tick_ns[is_work] += leaf->tally->key.clock == SAMPLE_TICK ? leaf->tally->weight.amount : 0;
    }
    bool has_work = sampled[true].samples > 0;
    uint64_t ns = MAX(sampled[has_work].amount, 1);
    return (struct rate){(double)sampled[has_work].samples / clock_seconds(ns),
                         (double)tick_ns[has_work] / (double)ns};
}

/* Why the rate is below the one asked for, or NULL. */
static const char *explain_rate(struct page *page, const struct view *view, struct rate rate)
{
    const struct run *run = &view->profile->runs[1];
    uint32_t asked_hz = run->asked_hz ? run->asked_hz : RATE_DEFAULT_HZ;
    const char *asked = format_rate(page, asked_hz);
    const char *tick = format_rate(page, run->tick_hz);
    if (run->rate_limit)
        return arena_format(&page->scratch, "not %s: %s", asked, run->rate_limit);
    if (rate.hz >= 0.9 * asked_hz || run->origin > RUN_ATTACHED)
        return NULL;
    if (run->asked_hz == 0 && view->census->longest_thread_ns > RATE_BOOST_SECONDS * NS_PER_SECOND)
        return arena_format(&page->scratch, "%s for a thread's first %d s, then %s", asked,
                            RATE_BOOST_SECONDS, tick);
    if (run->perf == PERF_USED && 2 * rate.tick_share > 1 - rate.hz / asked_hz)
        return arena_format(&page->scratch, "%s, but %s in the kernel and at the start", asked,
                            tick);
    return arena_format(&page->scratch, "not %s: deep stacks and a busy machine allow fewer",
                        asked);
}

const char *trust_describe_samples(struct page *page, const struct view *view)
{
    if (metric_is_memory(view->metric))
        return arena_format(
            &page->scratch, "%s%s.", describe_view_total(page, view),
            profile_memory_mode(view->profile) == MEMORY_EXACT ? ", from every block" : "");
    if (view->total.samples == 0)
        return "No samples.";
    struct rate rate = measure_rate(view);
    const char *cause = explain_rate(page, view, rate);
    if (view->metric == METRIC_WALL) {
        rate.hz = (double)view->total.samples / clock_seconds(MAX(view->total.amount, 1));
        cause = NULL;
    }
    return arena_format(&page->scratch, "%s at %s%s, %s complete, %s named.",
                        page_count(page, view->total.samples, "sample"), format_rate(page, rate.hz),
                        cause ? arena_format(&page->scratch, " (%s)", cause) : "",
                        page_percent(page, view->complete_samples, view->total.samples,
                                     view->complete_samples < view->total.samples),
                        page_percent(page, view->named_samples, view->total.samples, 0));
}

static void write_shortage(struct page *page, const struct view *view, uint64_t work_samples)
{
    const struct run *run = &view->profile->runs[1];
    bool only_waits =
        run->origin == RUN_ATTACHED && view->metric == METRIC_CPU && work_samples == 0;
    if (work_samples >= ENOUGH_SAMPLES || only_waits)
        return;
    if (run->origin != RUN_AGENT) {
        page_paragraph(page, "Too few samples for firm figures: record for longer.");
        return;
    }
    bool can_go_faster = !run->rate_limit && run->asked_hz < RATE_LIMIT_HZ;
    const char *remedy = can_go_faster ? ", or record with --rate 10000" : "";
    if (run->perf == PERF_REFUSED)
        remedy = ", or see `mixprof doctor` for a higher rate";
    if (page->speaks_r) {
        page_paragraph(page, "Too few samples for firm figures: min_time" PAGE_TIE "=" PAGE_TIE
                             "1 repeats the work for a second.");
        return;
    }
    page_paragraph(page,
                   "Too few samples for firm figures (%lu outside start-up and loading): repeat "
                   "the work in a loop for a second or more%s.",
                   work_samples, remedy);
}

struct command_time {
    const char *name;
    uint64_t ns;
};

static int compare_commands(const void *a, const void *b)
{
    return COMPARE(((const struct command_time *)b)->ns, ((const struct command_time *)a)->ns);
}

static void write_other_commands(struct page *page, const struct view *view)
{
    const struct profile *profile = view->profile;
    struct table names = {0};
    VECTOR(struct command_time) commands = {0};
    uint64_t total_ns = 0;
    for (uint32_t i = 1; i <= profile->counts[TABLE_PROCESS]; i++) {
        const struct process *process = &profile->processes[i];
        if (process->is_sampled || !process->command)
            continue;
        struct command_time *command =
            vector_at(&commands, table_intern_string(&names, process->command, NULL) - 1);
        *command = (struct command_time){process->command, command->ns + process->cpu_ns};
        total_ns += process->cpu_ns;
    }
    vector_sort(&commands, compare_commands);
    struct text list = {0};
    for (size_t i = 0; i < MIN(commands.count, COMMANDS_LISTED); i++)
        if (i == 0 || commands.items[i].ns >= total_ns / NOTABLE_DIVISOR)
            text_format(&list, "%s%s %s", i > 0 ? ", " : "", commands.items[i].name,
                        page_duration(page, commands.items[i].ns));
    if (is_notable(total_ns, view->census->cpu_ns))
        page_paragraph(page, "Not sampled without %s: %s.",
                       page->speaks_r ? "all_processes = TRUE" : "--all-processes",
                       text_string(&list));
    text_deinit(&list);
    vector_deinit(&commands);
    table_deinit(&names);
}

void trust_write_losses(struct page *page, const struct profile *profile)
{
    struct weight lost = {0};
    for (uint32_t i = 1; i <= profile->counts[TABLE_RUN]; i++)
        weight_add(&lost, (struct weight){profile->runs[i].lost_ns, profile->runs[i].lost_samples});
    if (lost.samples > 0 || lost.amount > 0)
        page_paragraph(page, "Lost: %s (%s of CPU time), because the recorder could not keep up.",
                       page_count(page, lost.samples, "sample"), page_duration(page, lost.amount));
    uint32_t count = profile->counts[TABLE_NOTE];
    for (uint32_t i = 1; i <= MIN(count, NOTES_LISTED); i++)
        page_paragraph(page, "%s", profile->notes[i].text ? profile->notes[i].text : "");
    if (count > NOTES_LISTED)
        page_paragraph(page, "The profile's note table has %s of this kind.",
                       page_count(page, count - NOTES_LISTED, "more remark"));
}

static void write_remainder(struct page *page, const struct view *view)
{
    uint64_t ns = trust_job_cpu_ns(view) - explained_cpu_ns(view);
    if (!is_notable(ns / 2, view->census->cpu_ns))
        return;
    if (view->profile->runs[1].origin == RUN_ATTACHED)
        page_paragraph(page, "Not sampled: %s of CPU time that fell between the looks.",
                       page_duration(page, ns));
    else
        page_paragraph(page,
                       "Not sampled: %s of CPU time in ending processes, or in programs that "
                       "mixprof cannot follow.",
                       page_duration(page, ns));
}

static void write_waiting(struct page *page, const struct view *view)
{
    bool wants_wall = view->metric == METRIC_WALL;
    bool waits_much = view->waiting_ns > MAX(view->total.amount / 4, 2 * NOTABLE_NS);
    if (!wants_wall && waits_much)
        page_paragraph(page, "It waited for %s; %s shows where.",
                       page_duration(page, view->waiting_ns),
                       page->speaks_r ? "metric = \"wall\"" : "--metric wall");
    if ((wants_wall || waits_much) && view->stackless_ns > view->waiting_ns / 2)
        page_paragraph(page,
                       "The stacks of the waits are missing: this system forbids reading another "
                       "process. See `mixprof doctor`.");
    if (wants_wall && is_notable(view->idle_ns, view->total.amount))
        page_paragraph(page, "Left out: %s at R's prompt.", page_duration(page, view->idle_ns));
    else if (!wants_wall && view->total.samples == 0 && view->idle_ns > 0)
        page_paragraph(page, "It was idle at R's prompt.");
}

void trust_write_warnings(struct page *page, const struct view *view, uint64_t work_samples)
{
    trust_write_losses(page, view->profile);
    write_other_commands(page, view);
    if (metric_is_memory(view->metric))
        return;
    write_remainder(page, view);
    write_waiting(page, view);
    if (view->census->cpu_ns > 0 || view->profile->counts[TABLE_NOTE] == 0)
        write_shortage(page, view, work_samples);
}
