/* An ELF object's unwind table: .eh_frame, found through its .eh_frame_hdr. Signal-safe.
 *
 * The format is the Linux Standard Base's "Exception Frames". */
#pragma once

#include "base/memory.h"

/* The entry that covers an address. It gives a function's true extent, even in a stripped file. */
struct cfi_entry {
    uintptr_t start;
    uintptr_t end;
    struct cursor common_program;
    struct cursor program;
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_register;
    bool is_signal_frame;
};

/* `header` is the address of .eh_frame_hdr. */
bool cfi_find(const struct memory *memory, uintptr_t header, uintptr_t pc, struct cfi_entry *entry);

/* The entries, in order of address. */
size_t cfi_count(const struct memory *memory, uintptr_t header);
bool cfi_at(const struct memory *memory, uintptr_t header, size_t index, struct cfi_entry *entry);
