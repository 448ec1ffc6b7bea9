/* Where a function without an unwind entry has its return address. Signal-safe.
 *
 * The link register holds it until the function saves it, and nothing on the stack tells whether
 * that has happened or how large the frame is. But the code that is still to run has to undo the
 * frame. So it is followed, without being run, along any one path to a return. */
#pragma once

#include "arch/arch.h"

/* A value in terms of the registers as they are now. */
struct origin {
    enum {
        ORIGIN_UNKNOWN,
        ORIGIN_SUM,    /* register `base`, plus `offset` */
        ORIGIN_STORED, /* the word at that address */
    } kind;
    unsigned base;
    int64_t offset;
};

/* What the caller's registers will be. */
struct frame_layout {
    struct origin fp;
    struct origin pc;
    struct origin sp;
};

/* Reads only from `code_start` to `code_end`. Fails if it finds no path on which the return address
 * and the stack pointer can be followed. */
bool frame_layout_find(const struct memory *memory, uintptr_t pc, uintptr_t code_start,
                       uintptr_t code_end, struct frame_layout *layout);
