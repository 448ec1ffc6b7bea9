/* One process of a recording. It is sampled once it runs R; until then only its CPU time is read.
 */
#pragma once

#include "backend/windows/libraries.h"
#include "backend/windows/shared.h"
#include "sampler/sampler.h"

/* What the members of a recording have in common. */
struct member_settings {
    enum sampler_mode mode;
    bool samples_all_processes;
    bool has_regions;
    struct libraries libraries;
    struct remote_workspace *workspace;
    uint32_t last_stream;
};

struct member {
    struct queue_sink sink; /* first, so that it leads to the member */
    struct member_settings *settings;
    HANDLE process;
    struct target target;
    char *name;
    uint64_t join_time;
    uint64_t check_time;     /* when it is next searched for R */
    uint64_t earlier_cpu_ns; /* from before the recording */
    bool is_new;
    bool has_r;

    uint32_t stream; /* 0 while it is not sampled */
    struct sampler sampler;
    /* A walk's events wait here, so that a suspended thread never waits for the decoder's lock. */
    struct event_queue held;
    struct shared_memory shared;
    uint32_t region_count;
};

/* Takes over `process`. The CPU time that it has used counts only if it `is_new`. */
struct member *member_create(struct member_settings *settings, HANDLE process, bool is_new);

/* Leaves out the outermost R frames: see backend/control.h. R's thread must be waiting. */
void member_trim(struct member *member, uint32_t frames, uint32_t later);

/* The environment in which script-lines.R keeps the line of the script's top level. */
void member_follow_script(struct member *member, uintptr_t environment);

void member_look(struct member *member);

/* Returns its CPU time during the recording. */
uint64_t member_destroy(struct member *member);
