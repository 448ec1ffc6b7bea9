/* What holds for the rows of every open profile, beyond the types of their columns and the
 * references between them. docs/file-format.md lists the same rules.
 *
 * No limit here is one that a recording reaches. They are there so that readers can add up amounts,
 * and make them signed, without checks. */
#pragma once

#include "base/vector.h"
#include "profile/schema.h"

/* The most that an instant, a duration, a count or a size may be. It is 9 years. */
#define PROFILE_AMOUNT_LIMIT (UINT64_C(1) << 58)
/* The most that a column of amounts may add up to. Three such sums fit in 64 bits. */
#define PROFILE_SUM_LIMIT (UINT64_C(1) << 62)

enum { STACK_DEPTH_LIMIT = 1 << 20, REGION_NESTING_LIMIT = 1024, SUMMED_COLUMN_LIMIT = 5 };

/* Set `table` in a zeroed checker, and give it that table's rows in order. */
struct row_checker {
    enum profile_table table;
    uint64_t sums[SUMMED_COLUMN_LIMIT];
    id_vector depths; /* for each row of a tree */
    struct text fault;
};

/* What is wrong with a row, as in "has no path"; or NULL. The row's references must be sound.
 *
 * A place that is only partly known, such as the line 0 that compilers give to code of no one line,
 * is no fault. It is made absent: a frame has both a source and a line, or neither. */
const char *row_checker_check(struct row_checker *checker, void *row);

void row_checker_deinit(struct row_checker *checker);
