/* The CPU time of threads and forks that end before their timer's first signal.
 *
 * The timer catches a thread that runs for a third of its period one time in three. So a short
 * thread that is caught stands for a whole period, and the part of that which it did not use itself
 * is its share of the time of those that were missed. The total stays the kernel's. */
#pragma once

#include "base/vector.h"
#include "profile/writer.h"

/* A zeroed one is empty. */
struct short_threads {
    VECTOR(struct sample) missed;
    VECTOR(struct sample)
    sampled; /* each weighs the part of a period that its thread did not use */
};

/* `rest` is the thread's whole time, with no stack. */
void short_threads_add_missed(struct short_threads *threads, struct sample rest);

void short_threads_add_sampled(struct short_threads *threads, struct sample sample,
                               uint64_t unused_ns);

/* Writes the missed time, shared out as far as the sampled threads can stand for it, and empties
 * `threads`. */
void short_threads_settle(struct short_threads *threads, struct writer *writer);
