/* Signal-safe. */
#include "events/encoder.h"

#include <limits.h>

#include "base/macros.h"

#include "base/guest.h"

/* Each part is followed by `gap` zeros. */
static bool send(const struct encoder *encoder, enum event_type type, struct span fixed,
                 const struct span *parts, size_t part_count, size_t gap)
{
    size_t size = fixed.size;
    for (size_t i = 0; i < part_count; i++)
        size += parts[i].size + gap;
    char *record = encoder->sink->reserve(encoder->sink, size);
    if (!record)
        return false;
    memcpy(record, fixed.bytes, fixed.size);
    char *at = record + fixed.size;
    for (size_t i = 0; i < part_count; i++) {
        memcpy(at, parts[i].bytes, parts[i].size);
        at += parts[i].size + gap; /* reserved space is zeroed */
    }
    encoder->sink->commit(encoder->sink, record, type | encoder->origin);
    return true;
}

#define SPAN_OF(object) ((struct span){(const char *)&(object), sizeof(object)})

/* A fault between reserving and committing would block the ring, so strings are touched first. */
static struct span touched(struct span span)
{
    enum { STRIDE = 1024 };
    const volatile char *bytes = span.bytes;
    for (size_t i = 0; i < span.size; i += STRIDE)
        (void)bytes[i];
    if (span.size > 0)
        (void)bytes[span.size - 1];
    return span;
}

static bool send_module(void *receiver, uint32_t slot, const struct module *module)
{
    const struct encoder *encoder = receiver;
    struct event_module event = {slot, module->bias, module->fingerprint};
    struct span path = memory_string(encoder->memory, module->path, PATH_MAX);
    /* An empty path means the executable, so one that cannot be read must not pass for that: a
     * process that is walked from outside may end at any moment. */
    const char *first = path.size == 0 ? memory_view(encoder->memory, module->path, 1) : "";
    return first && *first == '\0' && send(encoder, EVENT_MODULE, SPAN_OF(event), &path, 1, 1);
}

static bool send_function(void *receiver, const struct r_function_definition *function)
{
    struct event_function event = {function->number, function->flags, function->source,
                                   function->line};
    struct span strings[] = {touched(function->name), touched(function->package),
                             touched(function->package_folder)};
    return send(receiver, EVENT_FUNCTION, SPAN_OF(event), strings, COUNT_OF(strings), 1);
}

static bool send_source(void *receiver, const struct r_source_definition *source)
{
    struct event_source event = {source->number, source->script_line, source->is_call};
    /* Text that a small ring might never have room for is left to be read from its file. */
    bool fits = source->text.size <= ((const struct encoder *)receiver)->sink->capacity / 4;
    struct span strings[] = {touched(source->file),
                             touched(source->folder),
                             {source->text.bytes, fits ? source->text.size : 0}};
    return send(receiver, EVENT_SOURCE, SPAN_OF(event), strings, COUNT_OF(strings), 1);
}

struct definition_sink encoder_sink(const struct encoder *encoder)
{
    return (struct definition_sink){send_module, send_function, send_source, (void *)encoder};
}

bool encoder_send(const struct encoder *encoder, enum event_type type, const void *event,
                  size_t size)
{
    return send(encoder, type, (struct span){event, size}, NULL, 0, 0);
}

bool encoder_send_sample(const struct encoder *encoder, const struct event_sample *sample,
                         const struct stack_item *items)
{
    struct span rest = {(const char *)items, sample->count * sizeof *items};
    return send(encoder, EVENT_SAMPLE, SPAN_OF(*sample), &rest, sample->count > 0, 0);
}
