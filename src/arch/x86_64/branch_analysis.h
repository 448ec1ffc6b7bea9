/* How a library's code reaches its functions, and so which of them can be patched. x86-64.
 *
 * The functions are those of the unwind table. But the table also has entries for the cold parts
 * of functions, where the red zone and the flags may be in use.
 */
#pragma once

#include "arch/x86_64/prologue.h"

#define JUMPER_MANY UINT64_MAX

struct analysed_function {
    uint64_t start;
    uint64_t end;
    uint64_t patch_end;
    bool is_part; /* its frame is not that of a function that has just been called */
    /* The caller sets these before branch_analysis_run, which adds to them. */
    bool is_wanted;
    bool is_entry;       /* it has a name, is called, or has its address taken */
    bool is_jumped_into; /* something leads to an instruction that the patch would move */
    /* Of a wanted function. */
    bool seems_part; /* it is branched to, or jumps into the middle of another */
    uint64_t jumper; /* the function that jumps to it; 0 if none does, or JUMPER_MANY */
};

struct branch_analysis {
    struct object *object;
    struct disassembler disassembler;
    VECTOR(struct analysed_function)
        functions; /* in order of address, without the linker's stubs */
};

void branch_analysis_init(struct branch_analysis *analysis, struct object *object);
/* The function that starts at `address`, or NULL. */
struct analysed_function *branch_analysis_find(const struct branch_analysis *analysis,
                                               uint64_t address);
/* Tells of a place that other code can reach. */
void branch_analysis_note_pointer(struct branch_analysis *analysis, uint64_t address);
void branch_analysis_run(struct branch_analysis *analysis);
/* For a wanted function that is no part. If there is an obstacle, the patch's address is 0. */
enum obstacle branch_analysis_plan(struct branch_analysis *analysis,
                                   const struct analysed_function *function, struct patch *patch);
void branch_analysis_deinit(struct branch_analysis *analysis);
