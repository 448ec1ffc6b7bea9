/* Decodes call counts into the profile's arcs. A row is replaced as its count grows. */
#include "decode/live_process.h"

struct live_arc {
    uint32_t row;
    struct arc arc;
};

static uint32_t library_of(struct decoder *decoder, const struct live_process *process,
                           struct code_place place)
{
    return place.path ? symbolizer_find(&decoder->symbolizer, &process->facts,
                                        (struct loaded_library){place.path, place.fingerprint})
                      : 0;
}

static uint32_t push(struct decoder *decoder, uint32_t parent, uint32_t frame)
{
    return writer_intern(decoder->writer, TABLE_STACK, &(struct stack){parent, frame});
}

static uint32_t function_of(struct decoder *decoder, const struct live_process *process,
                            struct code_place place, enum obstacle obstacle)
{
    bool has_inlined_copies;
    uint32_t function =
        symbolizer_function(&decoder->symbolizer, library_of(decoder, process, place),
                            place.address, &has_inlined_copies);
    struct uncounted row = {decoder->symbolizer.run, function,
                            FIRST_OF(obstacle, OBSTACLE_INLINED)};
    if (obstacle != OBSTACLE_NONE || has_inlined_copies)
        writer_intern(decoder->writer, TABLE_UNCOUNTED, &row);
    return function;
}

static struct arc describe(struct decoder *decoder, struct live_process *process,
                           const struct entry_arc *entry)
{
    struct arc arc = {process_row(decoder, process), .kind = entry->kind,
                      .function = function_of(decoder, process, entry->callee, OBSTACLE_NONE)};
    size_t count;
    const uint32_t *frames =
        symbolizer_frames(&decoder->symbolizer, library_of(decoder, process, entry->site),
                          entry->site.address, &count);
    for (size_t i = 0; i < count; i++)
        arc.site = push(decoder, arc.site, frames[i]);
    if (entry->kind == ARC_TAIL)
        arc.jumper =
            symbolizer_function(&decoder->symbolizer, library_of(decoder, process, entry->jumper),
                                entry->jumper.address, &(bool){false});
    return arc;
}

void decoder_take_arc(struct decoder *decoder, struct live_process *process, struct cursor *body)
{
    struct entry_arc entry;
    cursor_copy(body, &entry, sizeof entry);
    struct code_place key[] = {entry.callee, entry.site};
    bool is_new;
    struct live_arc *live =
        vector_at(&process->arcs, table_intern(&process->arc_keys, key, sizeof key, &is_new));
    if (is_new)
        live->arc = describe(decoder, process, &entry);
    live->arc.count += entry.count;
    if (is_new)
        live->row = writer_add(decoder->writer, TABLE_ARC, &live->arc);
    else
        writer_replace(decoder->writer, TABLE_ARC, live->row, &live->arc);
}

void decoder_take_uncounted(struct decoder *decoder, struct live_process *process,
                            struct cursor *body)
{
    struct entry_uncounted entry;
    cursor_copy(body, &entry, sizeof entry);
    function_of(decoder, process, entry.function, entry.obstacle);
}
