/* The memory plug-in's events, on their way to the ledger. They are not trusted. */
#include "decode/live_process.h"

enum { NOTABLE_GROWTH = 100 << 20, SHORTEST_INTERVAL = 1024 };

void stream_take_allocation(struct decoder *decoder, struct stream *stream, struct cursor *body)
{
    struct event_allocation event;
    if (decoder->drops_samples || !cursor_copy(body, &event, sizeof event) ||
        event.type >= BLOCK_TYPE_COUNT || event.size > INT64_MAX >> 16 ||
        (event.interval != 0 && event.interval < SHORTEST_INTERVAL))
        return;
    struct live_thread *live = stream_thread(stream, event.tid);
    uint32_t *site = vector_at(&live->sites, event.site);
    if (*site == 0)
        *site = decoder_mark(decoder, decoder_mark(decoder, 0, FRAME_TRUNCATED), FRAME_ALLOCATION);
    struct allocation place = {decoder_time(decoder, event.time),
                               stream_thread_row(decoder, stream, live), *site,
                               stream_region(stream, event.region)};
    if (event.overhead_ns > 0)
        stream_add_sample(decoder, stream, live,
                          (struct sample){place.time_ns, 0,
                                          decoder_mark(decoder, *site, FRAME_OVERHEAD),
                                          event.overhead_ns, SAMPLE_REST, place.region});
    stream->ledger.writer = decoder->writer;
    stream->ledger.process = stream->row;
    ledger_allocate(&stream->ledger, &event, place);
    decoder->has_much_new_memory |=
        stream->ledger.peak_bytes > stream->committed_peak / 8 * 9 + NOTABLE_GROWTH;
}

void stream_take_release(struct decoder *decoder, struct stream *stream, struct entry *entry)
{
    struct event_release event;
    if (!cursor_copy(&entry->body, &event, sizeof event))
        return;
    struct block *released = &stream_thread(stream, event.tid)->released;
    uint64_t time_ns = decoder_time(decoder, event.time);
    if (entry->type == EVENT_RELEASE)
        ledger_release(&stream->ledger, event.address, time_ns, released);
    else if (entry->type == EVENT_UNMAPPING)
        ledger_unmap(&stream->ledger, event.address, event.size, time_ns);
    else if (released->address == event.address)
        ledger_restore(&stream->ledger, released);
}
