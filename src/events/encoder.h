/* Writing a walker's definitions and stacks to a ring. Signal-safe. */
#pragma once

#include "backend/linux/wire/ring.h"
#include "events/events.h"
#include "rstack/walker.h"

struct encoder {
    struct ring *ring;
    const struct memory *memory; /* what the walker reads */
    uint32_t origin;             /* 0, or EVENT_FROM_OUTSIDE */
};

/* The encoder must outlive the sink. */
struct definition_sink encoder_sink(const struct encoder *encoder);

/* Each fails if the ring is full. */
bool encoder_send(const struct encoder *encoder, enum event_type type, const void *event,
                  size_t size);

/* `items` are the `sample->count` that follow the shared ones. */
bool encoder_send_sample(const struct encoder *encoder, const struct event_sample *sample,
                         const struct stack_item *items);
