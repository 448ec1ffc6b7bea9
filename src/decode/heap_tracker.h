/* One process's memory: what it allocated, what it holds, and what it held at its peak.
 *
 * Blocks from one stack within a short time form a batch, which is a row for each measure. So the
 * file grows with the stacks, and only slowly with the time. */
#pragma once

#include "base/table.h"
#include "decode/live_blocks.h"
#include "events/events.h"
#include "profile/writer.h"

/* Set the first two fields in a zeroed ledger. */
struct ledger {
    struct writer *writer;
    uint32_t process;

    VECTOR(struct batch) batches;
    id_vector unused_batches;
    uint64_t period_end_ns;
    struct table period_keys;
    id_vector period_batches;
    struct blocks blocks;
    VECTOR(struct block) mappings;
    struct table stacks;
    VECTOR(struct growth) growths; /* for each of those */
    double count_carry;

    struct live_memory live;
    struct live_memory highest; /* in this period */
    uint64_t peak_bytes;
    uint64_t peak_number; /* how many peaks there have been */
};

/* `place` has the time, the thread, the stack and the region. */
void ledger_allocate(struct ledger *ledger, const struct event_allocation *event,
                     struct allocation place);

/* `block` gets what was released; its address is 0 if nothing was. */
void ledger_release(struct ledger *ledger, uintptr_t address, uint64_t time_ns,
                    struct block *block);

/* Undoes that. */
void ledger_restore(struct ledger *ledger, const struct block *block);

void ledger_unmap(struct ledger *ledger, uintptr_t start, uint64_t size, uint64_t time_ns);

/* Writes the rows that will not change. */
void ledger_write_past(struct ledger *ledger);

/* Writes the peak and the leaks as they stand. */
void ledger_write_holdings(struct ledger *ledger);

void ledger_deinit(struct ledger *ledger);
