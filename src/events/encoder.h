/* Writing a walker's definitions and stacks as events. Signal-safe. */
#pragma once

#include "events/events.h"
#include "rstack/walker.h"

/* Where events go: an agent's ring, or the recorder's queue. */
struct event_sink {
    /* Zeroed room for a record, 8-byte aligned; or NULL if it is full. */
    void *(*reserve)(struct event_sink *sink, size_t size);
    void (*commit)(struct event_sink *sink, void *record, uint32_t type);
    size_t capacity;
};

struct encoder {
    struct event_sink *sink;
    const struct memory *memory; /* what the walker reads */
    uint32_t origin;             /* 0, or EVENT_FROM_OUTSIDE */
};

/* The encoder must outlive the sink. */
struct definition_sink encoder_sink(const struct encoder *encoder);

/* Each fails if the sink is full. */
bool encoder_send(const struct encoder *encoder, enum event_type type, const void *event,
                  size_t size);

/* `items` are the `sample->count` that follow the shared ones. */
bool encoder_send_sample(const struct encoder *encoder, const struct event_sample *sample,
                         const struct stack_item *items);
