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

static bool is_selected(const struct census *census, const struct sample *sample)
{
    const struct selection *selection = census->selection;
    return sample->time_ns >= selection->from_ns &&
           (selection->to_ns == 0 || sample->time_ns < selection->to_ns) &&
           matches_satisfy(&census->matches, THREAD_FILTERS,
                           census->matches.threads[sample->thread]);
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
    if ((is_wait || wants_wall) && !is_on_the_wall(counter, sample))
        return;
    struct tally_key key = {{workers_anchor(counter->workers, sample), sample->stack},
                            sample->thread,
                            sample->clock,
                            sample->region};
    if (key.fold.anchor != 0 && key.region == 0)
        key.region = workers_region(counter->workers, sample);
    if (!is_selected(census, sample) ||
        !matches_satisfy(&census->matches, FILTER_BIT(FILTER_REGION),
                         census->matches.regions[key.region])) {
        census->unselected_ns += !is_wait || wants_wall ? sample->weight_ns : 0;
        return;
    }
    if (counter->roles[census->profile->threads[sample->thread].process].is_launcher &&
        !census->selection->is_raw)
        key.fold = (struct fold_key){0};
    struct tally *tally =
        vector_at(&census->tallies, table_intern(&counter->tally_keys, &key, sizeof key, NULL) - 1);
    tally->key = key;
    weight_add(&tally->weight, weight_of(sample));
    if (census->selection->lists_samples)
        vector_push(&census->samples,
                    (struct listed_sample){sample->time_ns, sample->weight_ns,
                                           (uint32_t)(tally - census->tallies.items)});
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
