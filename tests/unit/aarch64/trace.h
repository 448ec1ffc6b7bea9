/* What the tracer writes: a step for each instruction, one whose pc is 0, and then the mappings. */
#pragma once

#include <stdint.h>

enum { TRACE_REGISTER_COUNT = 33, TRACE_DEPTH_LIMIT = 32 };

/* The stack follows it, from the handler's stack pointer up to `stack_end`. */
struct trace_step {
    uint64_t registers[TRACE_REGISTER_COUNT]; /* x0 to x30, sp and pc, before the instruction */
    uint64_t handler[TRACE_REGISTER_COUNT];   /* those of the signal handler that wrote this */
    uint64_t depth;
    uint64_t returns[TRACE_DEPTH_LIMIT]; /* of the calls that are under way, outermost first */
    uint64_t stack_end;
    uint64_t debug_list;
};

/* Its bytes follow it. */
struct trace_mapping {
    uint64_t start;
    uint64_t end;
};
