/* Where the program's own work is: the hottest path, and the functions that deserve a look.
 *
 * Both leave out start-up, loading and compilation, which swamp a short job, unless there is
 * nothing else. */
#pragma once

#include "profile/call_tree.h"

struct hot_spots {
    struct weight work;
    uint64_t loading; /* the rest, but for mixprof's own */
    bool leaves_out_loading;
    id_vector path;   /* the nodes worth naming, outermost first; empty if there are no samples */
    uint32_t subject; /* the last function on the path that someone could change; or 0 */
    /* For each function of the function index: its self time, with that of the library code it
     * calls. */
    uint64_t *scores;
};

/* The call tree's detail must be TREE_FUNCTIONS. */
void hot_spots_init(struct hot_spots *spots, const struct call_tree *tree);
void hot_spots_deinit(struct hot_spots *spots);

struct hot_line {
    struct folded_frame place;
    uint64_t samples;
    uint64_t amount; /* with that of the library code that it calls */
};

typedef VECTOR(struct hot_line) hot_lines;

/* A line with no more than this share of the work is not among the hottest. */
enum { HOT_LINE_DIVISOR = 40 };

/* Charges each leaf's work to the innermost of the user's lines, and fills an empty `lines` with
 * them all. Returns each leaf's line, from 1, or 0 for none; the caller frees that. */
uint32_t *hot_spots_charge_lines(const struct call_tree *tree, bool is_memory, hot_lines *lines);

/* The user's lines that have a notable share of the work, hottest first. The call tree must have
 * lines. For memory, a function stands in where there is no line of the user's. */
void hot_spots_find_lines(const struct call_tree *tree, hot_lines *lines);
