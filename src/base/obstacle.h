/* Why calls of a function cannot be counted. The planner and the profile's file share this. */
#pragma once

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_INLINED,   /* the compiler has copied it into callers, and those calls are missed */
    OBSTACLE_SHORT,     /* there is no room for a jump */
    OBSTACLE_JUMPED_TO, /* the code jumps to an instruction that would have to move */
    OBSTACLE_UNUSUAL,   /* an instruction cannot be decoded, or cannot move */
    OBSTACLE_DOUBTFUL,  /* it has no name, and may be a part of another function */
    OBSTACLE_HOOKED,    /* the memory hooks have its entry */
    OBSTACLE_COUNT,
};
