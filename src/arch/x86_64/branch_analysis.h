/* How a library's code reaches its functions, and so which of them can be patched. x86-64.
 *
 * The functions are those of the unwind table. But the table also has entries for the cold parts
 * of functions, where the red zone and the flags may be in use.
 */
#pragma once

#include "arch/x86_64/prologue.h"

#define SURVEY_MANY UINT64_MAX

struct surveyed {
    uint64_t start;
    uint64_t end;
    uint64_t patch_end;
    bool is_part; /* its frame is not that of a function that has just been called */
    /* The caller sets these before survey_run, which adds to them. */
    bool is_wanted;
    bool is_entry;       /* it has a name, is called, or has its address taken */
    bool is_jumped_into; /* something leads to an instruction that the patch would move */
    /* Of a wanted function. */
    bool seems_part; /* it is branched to, or jumps into the middle of another */
    uint64_t jumper; /* the function that jumps to it; 0 if none does, or SURVEY_MANY */
};

struct survey {
    struct image *image;
    struct disassembler disassembler;
    VECTOR(struct surveyed) functions; /* in order of address, without the linker's stubs */
};

void survey_init(struct survey *survey, struct image *image);
/* The function that starts at `address`, or NULL. */
struct surveyed *survey_find(const struct survey *survey, uint64_t address);
/* Tells of a place that other code can reach. */
void survey_note_pointer(struct survey *survey, uint64_t address);
void survey_run(struct survey *survey);
/* For a wanted function that is no part. If there is an obstacle, the patch's address is 0. */
enum obstacle survey_plan(struct survey *survey, const struct surveyed *function,
                          struct patch *patch);
void survey_deinit(struct survey *survey);
