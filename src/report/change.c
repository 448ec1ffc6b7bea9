#include "report/change.h"

#include <math.h>

/* The chance that a comparison of two equal runs shows any row. */
#define FALSE_ALARMS 0.02
/* Caches and neighbours do not slow all code alike. This is the deviation of a row's time in one
 * run, beyond the common factor. */
#define ROW_NOISE 0.05
/* A common factor beyond this is no accident of the machine's. */
#define LARGEST_DRIFT 1.4

#define LEAST_CHANGE 0.01

enum { TELLING_SAMPLES = 20, TELLING_ROWS = 3 };

/* The z whose two tails hold `chance`. */
static double normal_threshold(double chance)
{
    double z = 0;
    for (int bit = 3; bit > -20; bit--)
        z += erfc((z + ldexp(1, bit)) / M_SQRT2) > chance ? ldexp(1, bit) : 0;
    return z;
}

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

struct change_judge change_judge_create(const struct weight totals[2], const struct change *parts,
                                        size_t part_count, size_t test_count)
{
    struct change_judge judge = {{totals[BEFORE], totals[AFTER]},
                                 1,
                                 normal_threshold(FALSE_ALARMS / (double)MAX(test_count, 1))};
    VECTOR(double) ratios = {0};
    for (const struct change *part = parts; part_count > 0 && part < parts + part_count; part++)
        if (MIN(part->at[BEFORE].samples, part->at[AFTER].samples) >= TELLING_SAMPLES)
            vector_push(&ratios,
                        (double)part->at[AFTER].amount / (double)MAX(part->at[BEFORE].amount, 1));
    vector_sort(&ratios, compare_doubles);
    if (ratios.count >= TELLING_ROWS)
        judge.factor = sqrt(ratios.items[(ratios.count - 1) / 2] * ratios.items[ratios.count / 2]);
    vector_deinit(&ratios);
    return judge;
}

static double mean_sample_amount(const struct weight *weight)
{
    return weight->variance / (double)MAX(weight->amount, 1);
}

/* What one sample of the row weighs on one side, where it may have none. Time in the kernel has
 * heavier samples than the profile's others. */
static double sample_amount(const struct change_judge *judge, const struct change *change, int side)
{
    double heaviness = 1;
    for (int either = BEFORE; either <= AFTER; either++)
        heaviness = MAX(heaviness, mean_sample_amount(&change->at[either]) /
                                       MAX(mean_sample_amount(&judge->totals[either]), 1));
    return heaviness * mean_sample_amount(&judge->totals[side]);
}

/* How many standard errors the row's later time lies above `factor` times its earlier one. The
 * errors are those that would hold if it did not. */
static double time_score(const struct change_judge *judge, const struct change *change,
                         double factor)
{
    double before = (double)change->at[BEFORE].amount * factor;
    double after = (double)change->at[AFTER].amount;
    double units[] = {sample_amount(judge, change, BEFORE) * factor,
                      sample_amount(judge, change, AFTER)};
    double common =
        (before * units[AFTER] + after * units[BEFORE]) / MAX(units[BEFORE] + units[AFTER], 1);
    double variance =
        common * (units[BEFORE] + units[AFTER]) + 2 * pow(ROW_NOISE * (before + after) / 2, 2);
    return (after - before) / sqrt(MAX(variance, 1));
}

static double share_score(const struct change_judge *judge, const struct change *change)
{
    double shares[2];
    double counts[2]; /* of equal samples that would be as precise */
    for (int side = BEFORE; side <= AFTER; side++) {
        double total = (double)MAX(judge->totals[side].amount, 1);
        shares[side] = (double)change->at[side].amount / total;
        counts[side] = total / MAX(sample_amount(judge, change, side), 1);
    }
    double common = (shares[BEFORE] * counts[BEFORE] + shares[AFTER] * counts[AFTER]) /
                    (counts[BEFORE] + counts[AFTER]);
    double spread = common * (1 - common);
    double variance =
        spread * (1 / counts[BEFORE] + 1 / counts[AFTER]) + 2 * pow(ROW_NOISE * spread, 2);
    return variance > 0 ? (shares[AFTER] - shares[BEFORE]) / sqrt(variance) : 0;
}

/* Even an exact count moves a little with the length of a path, or the time of a collection. */
static bool has_moved(const struct change_judge *judge, const struct change *change)
{
    double size = fabs(change_amount(change));
    return size >
               judge->threshold * sqrt(change->at[BEFORE].variance + change->at[AFTER].variance) &&
           size > LEAST_CHANGE * (double)change->at[BEFORE].amount &&
           size > LEAST_CHANGE / 10 * (double)judge->totals[BEFORE].amount;
}

bool change_is_real(const struct change_judge *judge, const struct change *change)
{
    if (judge->is_repeatable)
        return has_moved(judge, change);
    double sign = change_amount(change) < 0 ? -1 : 1;
    /* When one row grows much, the others' shares fall; they must not pass on the drift alone. */
    double drift = fabs(log(judge->factor)) < log(LARGEST_DRIFT) ? judge->factor : 1;
    return sign * time_score(judge, change, 1) > judge->threshold &&
           sign * time_score(judge, change, drift) > judge->threshold &&
           sign * share_score(judge, change) > judge->threshold;
}

double change_amount(const struct change *change)
{
    return (double)change->at[AFTER].amount - (double)change->at[BEFORE].amount;
}

double change_error_amount(const struct change *change)
{
    return normal_threshold(0.05) * sqrt(change->at[BEFORE].variance + change->at[AFTER].variance);
}
