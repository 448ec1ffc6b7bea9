/* Between branch_analysis.c and the folder of each processor, which reads the instructions. */
#pragma once

#include "arch/arch.h"

/* branch_analysis.c provides these. */

/* The function that `address` is in, or in the patch of; or NULL. */
struct analysed_function *branch_analysis_find_around(const struct branch_analysis *analysis,
                                                      uint64_t address);

/* Tells of a jump to a place in the library or to one of the linker's stubs, and of one that goes
 * where the loader says. A jump is certain if it has no condition. */
void branch_analysis_note_jump(struct branch_analysis *analysis, struct analysed_function *from,
                               uint64_t target, bool is_certain);
void branch_analysis_note_slot(struct branch_analysis *analysis, struct analysed_function *from,
                               uint64_t slot);

/* Tells of a row in the table of a switch. The table's end is not marked, so rows are read until
 * this fails, for one that cannot be a case. */
bool branch_analysis_note_case(struct branch_analysis *analysis, struct analysed_function *from,
                               uint64_t target);

/* The processor provides these. */

struct disassembler *disassembler_create(const struct object *object);
void disassembler_destroy(struct disassembler *disassembler);

/* Tells the analysis of the function's calls, jumps and switches, and of the addresses that it
 * takes. It may leave out those that have no bearing on a wanted function. */
void branches_read(struct branch_analysis *analysis, struct analysed_function *function);

/* Where the jump goes in the function at `start`. */
uint64_t prologue_patch_address(const struct object *object, uint64_t start);

/* Fills in the steps and the code of a patch, for a function that ends at `end`. It does not look
 * for jumps to the instructions that it moves. */
enum obstacle prologue_move(struct disassembler *disassembler, uint64_t end, struct patch *patch);
