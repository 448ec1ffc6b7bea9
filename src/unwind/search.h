/* Passing a frame that has no usable rule. Where its return address may be depends on the
 * processor, and each has a folder here that proposes callers. unwind.c judges them. Signal-safe.
 */
#pragma once

#include "unwind/rules.h"

enum { SEARCH_BYTES = 64 * 1024 };

struct search {
    struct unwinder *unwinder;
    const struct native_frame *frame;
    const struct registers *registers; /* the frame's */
    size_t count;                      /* of the frames so far, with this one */
    size_t limit;
    unsigned nesting; /* how many guesses the frame rests on */
};

/* As arch_call_before, for any word that may be a return address. */
enum call_kind search_call_before(struct unwinder *unwinder, uintptr_t address, uintptr_t *target);

/* Whether a call to `target` can have led to the frame. */
bool search_target_fits(const struct search *search, uintptr_t target);

/* Whether `address` follows such a call. An indirect one can have led anywhere. */
bool search_can_return_to(const struct search *search, uintptr_t address, bool trusts_indirect);

/* Walks on from a supposed caller, and keeps the frames if that reaches the root or the limit. A
 * walk has only so many guesses. */
bool search_try(const struct search *search, const struct registers *caller);

/* The processor's folder provides the rest. */

/* For a frame that has no unwind entry, or is a signal's: moves `position` to the caller, if the
 * code itself shows how. */
bool search_step_by_code(struct unwinder *unwinder, const struct native_frame *frame,
                         struct position *position);

/* Tries callers until one is kept. */
bool search_run(const struct search *search);
