/* The records that an agent writes to its ring. Strings follow a record's fixed part, each ended by
 * a NUL. Agent and recorder come from one build, so this is not a stable format. */
#pragma once

#include "stack/item.h"
#include "stack/step.h"

enum event_type {
    EVENT_MODULE = 1,
    EVENT_FUNCTION,
    EVENT_SOURCE,
    EVENT_THREAD_START,
    EVENT_THREAD_NAME,
    EVENT_THREAD_END,
    EVENT_SAMPLE,
    EVENT_UNSAMPLED,
    EVENT_REGION,
    /* A flag: the recorder wrote it, and its numbers are those of the recorder's own walker. */
    EVENT_FROM_OUTSIDE = 32,
};

enum { THREAD_NAME_SIZE = 16, REGION_NAME_SIZE = 64 };

/* Followed by the path, which is empty for the executable. */
struct event_module {
    uint32_t slot;
    uintptr_t bias;
    uint64_t fingerprint;
};

/* Followed by the name and the package. */
struct event_function {
    uint32_t number;
    uint32_t flags;
    uint32_t source;
    uint32_t line;
};

/* Followed by the file, the folder and the text. */
struct event_source {
    uint32_t number;
    uint32_t script_line;
    uint32_t is_call;
};

/* For a thread's start, a new name, and its end. */
struct event_thread {
    int32_t tid;
    int32_t creator; /* a tid, or 0 */
    uint64_t time;
    uint64_t cpu_ns; /* the thread's clock, which runs on across exec */
    char name[THREAD_NAME_SIZE];
};

enum sample_cause {
    CAUSE_TICK,
    CAUSE_PERF,
    CAUSE_CRASH,       /* weighs nothing: the stack at a fatal signal */
    CAUSE_CREATION,    /* weighs nothing: the main thread's stack as it creates another */
    CAUSE_WAIT,        /* has no stack if reading it is forbidden */
    CAUSE_WAIT_UNSEEN, /* has no stack, and belongs where the thread last ran */
    CAUSE_PREEMPTED,   /* likewise */
};

/* The stack is the first `shared` items of the thread's previous one, then `count` that follow. */
struct event_sample {
    int32_t tid;
    uint16_t cause;
    uint16_t signal;
    uint64_t time;
    uint64_t weight_ns;
    uint32_t walk_ns;
    uint32_t shared;
    uint32_t count;
    uint32_t region;
};

/* CPU time for which there is no stack: the end of a thread, or a stretch with signals blocked. */
struct event_unsampled {
    int32_t tid;
    uint64_t time;
    uint64_t cpu_ns;
};

struct event_region {
    uint32_t number;
    uint32_t parent;
    char name[REGION_NAME_SIZE];
};
