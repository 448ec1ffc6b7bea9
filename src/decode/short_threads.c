#include "decode/short_threads.h"

#include "base/macros.h"

/* By chance, fewer may be caught than were due. Far fewer means that the missed ones are of another
 * kind, such as threads too brief for any signal. */
enum { STRETCH_LIMIT = 2 };

void short_threads_add_missed(struct short_threads *threads, struct sample rest)
{
    vector_push(&threads->missed, rest);
}

void short_threads_add_sampled(struct short_threads *threads, struct sample sample,
                               uint64_t unused_ns)
{
    sample.weight_ns = unused_ns;
    sample.clock = SAMPLE_REST;
    vector_push(&threads->sampled, sample);
}

static uint64_t total_weight(const struct sample *samples, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += samples[i].weight_ns;
    return total;
}

/* Writes the samples with their weights scaled to add up to `total_ns`. */
static void write_scaled(struct writer *writer, const struct sample *samples, size_t count,
                         uint64_t total_ns)
{
    uint64_t weight_left = total_weight(samples, count);
    for (size_t i = 0; i < count && total_ns > 0; i++) {
        struct sample sample = samples[i];
        sample.weight_ns = (uint64_t)((uint128)total_ns * sample.weight_ns / weight_left);
        weight_left -= samples[i].weight_ns;
        total_ns -= sample.weight_ns;
        if (sample.weight_ns > 0)
            writer_add(writer, TABLE_SAMPLE, &sample);
    }
}

void short_threads_settle(struct short_threads *threads, struct writer *writer)
{
    uint64_t missed_ns = total_weight(threads->missed.items, threads->missed.count);
    uint64_t unused_ns = total_weight(threads->sampled.items, threads->sampled.count);
    uint64_t shared_ns = MIN(missed_ns, STRETCH_LIMIT * unused_ns);
    write_scaled(writer, threads->sampled.items, threads->sampled.count, shared_ns);
    write_scaled(writer, threads->missed.items, threads->missed.count, missed_ns - shared_ns);
    vector_deinit(&threads->missed);
    vector_deinit(&threads->sampled);
}
