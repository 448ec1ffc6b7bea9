/* Writing events to the ring. Signal-safe. */
#pragma once

#include "backend/linux/agent/threads.h"
#include "events/encoder.h"

extern const struct encoder output_encoder;

/* Sends the thread's start, end or name. A name is sent only if it has changed. */
void output_thread(struct thread *thread, enum event_type type);

/* Sends thread->stack, of which `sample` need not give the counts. */
bool output_sample(struct thread *thread, struct event_sample sample);

/* Closes the ring if the recorder has gone. */
void output_check_recorder(void);

/* A sentence for the summary, about what is not recorded. */
void output_note(const char *sentence);

void output_unsampled(const struct thread *thread, uint64_t cpu_ns);
