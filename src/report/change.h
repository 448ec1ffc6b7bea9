/* Deciding which times differ between two profiles.
 *
 * Two runs of one program differ by far more than sampling error, but mostly by a common factor:
 * the machine's speed. So a row has changed only if its time and its share of the total have both
 * moved, the same way, by more than sampling error and some noise allow for that many rows. */
#pragma once

#include "profile/sample_totals.h"

enum { BEFORE, AFTER };

/* A row's time in the two profiles. */
struct change {
    struct weight at[2];
    bool is_real;
};

struct change_judge {
    struct weight totals[2];
    double factor;      /* how much longer the typical row takes; 1 if too few rows can tell */
    double threshold;   /* in standard errors */
    bool is_repeatable; /* memory is: runs differ only by sampling error */
};

/* `parts` are times that do not overlap, and `test_count` is how many changes will be judged. */
struct change_judge change_judge_create(const struct weight totals[2], const struct change *parts,
                                        size_t part_count, size_t test_count);

bool change_is_real(const struct change_judge *judge, const struct change *change);

double change_amount(const struct change *change);

/* Half the width of its 95% interval, from sampling alone. */
double change_error_amount(const struct change *change);
