/* Deciding which times differ between two profiles.
 *
 * Two runs of one program differ by far more than sampling error, but mostly by a common factor:
 * the machine's speed. So a row has changed only if it has moved against that factor, and against
 * the other rows, by more than sampling error and some noise allow for that many rows. */
#pragma once

#include "profile/sample_totals.h"

enum { BEFORE, AFTER };

/* A row's time in the two profiles. */
struct change {
    struct weight at[2];
    bool is_real;
};

typedef VECTOR(struct change) change_vector;

struct change_judge {
    struct weight totals[2];
    struct weight steady[2]; /* the parts that moved by about the drift */
    double factor;           /* how much longer the typical row takes; 1 if too few rows can tell */
    double drift;            /* as much of that as is put down to the machine */
    double threshold;        /* in standard errors */
    bool is_repeatable;      /* memory is: runs differ only by sampling error */
};

/* What tells of the common factor. The times in each list do not overlap. */
struct drift_evidence {
    change_vector parts;
    change_vector own_parts; /* one for each piece of the user's code, with all that it runs */
    struct change startup;   /* R's, which does the same work in every run */
};

/* `test_count` is how many changes will be judged. */
struct change_judge change_judge_create(const struct weight totals[2],
                                        const struct drift_evidence *evidence, size_t test_count);

/* Whether the drift is so large that plain times would mislead. */
bool change_judge_has_large_drift(const struct change_judge *judge);

bool change_is_real(const struct change_judge *judge, const struct change *change);

/* How much more time it takes than the drift accounts for. */
double change_beyond_drift(const struct change_judge *judge, const struct change *change);

double change_amount(const struct change *change);

/* Half the width of its 95% interval, from sampling alone. */
double change_error_amount(const struct change *change);
