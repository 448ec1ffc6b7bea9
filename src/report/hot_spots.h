/* Where the program's own work is: the hottest path and lines, and the functions that deserve a
 * look.
 *
 * All of them stop at what the user's code calls. They go on into a package or a library only if
 * much of the work is its own. They leave out start-up, loading and compilation, which swamp a
 * short job, unless there is nothing else. */
#pragma once

#include "profile/call_tree.h"

struct path_step {
    uint32_t function;
    uint64_t amount;
};

struct hot_spots {
    struct weight work;
    VECTOR(struct path_step) path; /* outermost first; empty if no path has much of the work */
    uint32_t subject; /* the last function on the hottest path that someone could change; or 0 */
    /* For each function of the function index: its self time, with that of the library code it
     * calls. */
    uint64_t *scores;
};

/* The call tree's detail must be TREE_FUNCTIONS. */
void hot_spots_init(struct hot_spots *spots, const struct call_tree *tree);
void hot_spots_deinit(struct hot_spots *spots);
