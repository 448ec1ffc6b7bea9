/* Checks the memory plug-in's events, and passes them to the heap tracker. */
#include "decode/live_process.h"

enum { NOTABLE_GROWTH = 100 << 20, SHORTEST_INTERVAL = 1024 };

void decoder_take_allocation(struct decoder *decoder, struct live_process *process,
                             struct cursor *body)
{
    struct event_allocation event;
    if (decoder->drops_samples || !cursor_copy(body, &event, sizeof event) ||
        event.type >= BLOCK_TYPE_COUNT || event.size > INT64_MAX >> 16 ||
        (event.interval != 0 && event.interval < SHORTEST_INTERVAL))
        return;
    struct live_thread *live = process_thread(process, event.tid);
    uint32_t *site = vector_at(&live->sites, event.site);
    if (*site == 0)
        *site = decoder_mark(decoder, decoder_mark(decoder, 0, FRAME_TRUNCATED), FRAME_ALLOCATION);
    struct allocation place = {decoder_time(decoder, event.time),
                               thread_row(decoder, process, live), *site,
                               process_region(process, event.region)};
    if (event.overhead_ns > 0)
        decoder_add_sample(decoder, process, live,
                           (struct sample){place.time_ns, 0,
                                           decoder_mark(decoder, *site, FRAME_OVERHEAD),
                                           event.overhead_ns, SAMPLE_REST, place.region});
    process->tracker.writer = decoder->writer;
    process->tracker.process = process->row;
    heap_tracker_allocate(&process->tracker, &event, place);
    decoder->has_much_new_memory |=
        process->tracker.peak_bytes > process->committed_peak / 8 * 9 + NOTABLE_GROWTH;
}

void decoder_take_release(struct decoder *decoder, struct live_process *process,
                          struct entry *entry)
{
    struct event_release event;
    if (!cursor_copy(&entry->body, &event, sizeof event))
        return;
    struct block *released = &process_thread(process, event.tid)->released;
    uint64_t time_ns = decoder_time(decoder, event.time);
    if (entry->type == EVENT_RELEASE)
        heap_tracker_release(&process->tracker, event.address, time_ns, released);
    else if (entry->type == EVENT_UNMAPPING)
        heap_tracker_unmap(&process->tracker, event.address, event.size, time_ns);
    else if (released->address == event.address)
        heap_tracker_restore(&process->tracker, released);
}
