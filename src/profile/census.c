#include "profile/census.h"

#include "base/rates.h"
#include "profile/processes.h"
#include "profile/workers.h"

enum { THREAD_FILTERS = FILTER_BIT(FILTER_THREAD) | FILTER_BIT(FILTER_PROCESS) };

struct counter {
    struct census *census;
    struct workers *workers;
    struct process_role *roles;
    uint64_t *thread_ns;
    struct table tally_keys;
};

/* A wait is cut to the selected time. Fails if none of the sample is in it. */
static bool clip(const struct selection *selection, struct sample *sample)
{
    uint64_t to_ns = selection->to_ns ?: UINT64_MAX;
    if (sample->clock != SAMPLE_WALL)
        return sample->time_ns >= selection->from_ns && sample->time_ns < to_ns;
    uint64_t end_ns = MIN(sample->time_ns + sample->weight_ns, to_ns);
    sample->time_ns = MAX(sample->time_ns, selection->from_ns);
    sample->weight_ns = end_ns - MIN(sample->time_ns, end_ns);
    return sample->weight_ns > 0;
}

/* Wall time is that of one thread at a time, unless the user asks for others. */
static bool is_on_the_wall(const struct counter *counter, const struct sample *sample)
{
    const struct census *census = counter->census;
    const struct thread *thread = &census->profile->threads[sample->thread];
    if (census->matches.given & FILTER_BIT(FILTER_THREAD))
        return true;
    return thread->is_main && ((census->matches.given & FILTER_BIT(FILTER_PROCESS)) ||
                               census->selection->parts_processes ||
                               sample->time_ns >= counter->roles[thread->process].leads_from_ns);
}

/* A wait counts as many samples as there were looks. */
static struct weight weight_of(const struct sample *sample)
{
    uint64_t count =
        sample->clock == SAMPLE_WALL ? MAX(sample->weight_ns / WATCH_INTERVAL_NS, 1) : 1;
    double ns = (double)sample->weight_ns;
    return (struct weight){sample->weight_ns, sample->clock == SAMPLE_REST ? 0 : count,
                           ns * ns / (double)count};
}

static void add_sample(struct counter *counter, struct tally_key key, const struct sample *sample)
{
    struct census *census = counter->census;
    struct tally *tally =
        vector_at(&census->tallies, table_intern(&counter->tally_keys, &key, sizeof key, NULL) - 1);
    tally->key = key;
    weight_add(&tally->weight, weight_of(sample));
    if (census->selection->lists_samples)
        vector_push(&census->samples,
                    (struct listed_sample){sample->time_ns, sample->weight_ns,
                                           (uint32_t)(tally - census->tallies.items)});
}

static void tally_sample(void *visitor, const struct sample *sample)
{
    struct counter *counter = visitor;
    struct census *census = counter->census;
    if (sample->clock == SAMPLE_CRASH)
        census->crash = *sample;
    if (sample->clock > SAMPLE_WALL)
        return;
    bool is_wait = sample->clock == SAMPLE_WALL;
    bool wants_wall = census->selection->metric == METRIC_WALL;
    if (!is_wait) {
        census->cpu_ns += sample->weight_ns;
        counter->thread_ns[sample->thread] += sample->weight_ns;
        census->longest_thread_ns =
            MAX(census->longest_thread_ns, counter->thread_ns[sample->thread]);
    }
    bool is_off_wall = (is_wait || wants_wall) && !is_on_the_wall(counter, sample);
    if (is_off_wall && !census->selection->keeps_every_thread)
        return;
    bool is_launcher = counter->roles[census->profile->threads[sample->thread].process].is_launcher;
    struct tally_key key = {{workers_anchor(counter->workers, sample), sample->stack},
                            sample->thread,
                            sample->clock,
                            sample->region,
                            (is_launcher ? MARK_LAUNCHER : 0) | (is_off_wall ? MARK_OFF_WALL : 0)};
    if (key.fold.anchor != 0 && key.region == 0)
        key.region = workers_region(counter->workers, sample);
    const struct matches *matches = &census->matches;
    struct sample kept = *sample;
    if (clip(census->selection, &kept) &&
        matches_satisfy(matches, THREAD_FILTERS, matches->threads[sample->thread]) &&
        matches_satisfy(matches, FILTER_BIT(FILTER_REGION), matches->regions[key.region]))
        add_sample(counter, key, &kept);
    else
        kept.weight_ns = 0;
    census->unselected_ns += !is_wait || wants_wall ? sample->weight_ns - kept.weight_ns : 0;
}

struct error *census_init(struct census *census, const struct profile *profile,
                          const struct selection *selection)
{
    *census = (struct census){profile, selection};
    roster_init(&census->roster, profile, selection);
    struct error *error = matches_init(&census->matches, profile, &census->roster, selection);
    if (error)
        return error;
    struct counter counter = {
        census,
        .roles = processes_find_roles(profile),
        .thread_ns = heap_array(profile->counts[TABLE_THREAD] + 1, sizeof(uint64_t)),
    };
    error = workers_create(profile, &census->roster, &counter.workers);
    if (!error)
        error = profile_each_sample(profile, tally_sample, &counter);
    workers_destroy(counter.workers);
    table_deinit(&counter.tally_keys);
    free(counter.roles);
    free(counter.thread_ns);
    return error;
}

void census_deinit(struct census *census)
{
    matches_deinit(&census->matches);
    roster_deinit(&census->roster);
    vector_deinit(&census->tallies);
    vector_deinit(&census->samples);
}
