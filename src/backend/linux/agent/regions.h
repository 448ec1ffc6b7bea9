/* The regions that the program marks: see inst/include/mixprof.h.
 *
 * A region is a name under a parent. Its count and times are added up in the ring's header, so that
 * a million short regions cost no more room than one, and each sample says which region it is in.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { REGION_DEPTH_LIMIT = 64 };

/* One thread's open regions. */
struct region_stack {
    volatile uint32_t current; /* 0 outside all */
    uint32_t depth;            /* may be beyond the limit */
    struct open_region {
        uint32_t counted; /* the region that gets the count; 0 if none does */
        uint32_t outer;   /* `current` before it began */
        uint64_t time;
        uint64_t cpu_ns;
    } open[REGION_DEPTH_LIMIT];
};

/* Switches the regions of every loaded library on or off. */
void regions_connect(bool is_on);

/* Before a new recording. */
void regions_forget(void);

/* In a fork's child, which stays in its parent's regions but leaves the counting of them to it. */
void regions_resume_after_fork(void);

/* Ends the calling thread's regions. */
void regions_end_all(void);
