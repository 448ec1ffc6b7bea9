/* Follows simple x86-64 code without running it, to see what it stores and what it calls.
 *
 * It takes one path through a function: conditional jumps fall through. Whatever it does not model
 * becomes unknown, so it can miss a fact but does not invent one. */
#pragma once

#include "object/object.h"

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_CONSTANT, /* a number, or an address in the object */
    VALUE_VARIABLE, /* what the variable at address `number` held */
    VALUE_ARGUMENT, /* the function's first argument, plus `number` */
    VALUE_STACK,    /* the stack pointer at entry, plus `number` */
};

struct value {
    enum value_kind kind;
    uint64_t number;
};

enum { ARGUMENT_REGISTER_COUNT = 6 };

struct observed_call {
    uint64_t target;    /* 0 if it is unknown or in another library */
    const char *symbol; /* if it goes through the linkage table */
    struct value arguments[ARGUMENT_REGISTER_COUNT];
};

/* Either function may be NULL. A jump out of the function is a call. */
struct code_observer {
    void (*store)(void *context, struct value address, struct value value);
    void (*call)(void *context, const struct observed_call *call);
    void *context;
};

void arch_interpret(struct object *object, uint64_t address, const struct code_observer *observer);
