#include "report/change.h"

#include <math.h>

/* The chance that a comparison of two equal runs shows any row. */
#define FALSE_ALARMS 0.02
/* Caches and neighbours do not slow all code alike. This is the deviation of a row's time in one
 * run, beyond the common factor. */
#define ROW_NOISE 0.05
/* A common factor beyond this is put down to the machine only if the user's code agrees on it. */
#define USUAL_DRIFT 1.4
/* Ratios agree if they are within this factor of their median. */
#define AGREEMENT 1.15
/* Start-up must show this much of a large drift, on a logarithmic scale. */
#define STARTUP_PART 0.5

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

typedef VECTOR(double) ratio_vector;

static bool is_telling(const struct change *part)
{
    return MIN(part->at[BEFORE].samples, part->at[AFTER].samples) >= TELLING_SAMPLES;
}

static double ratio_of(const struct change *part)
{
    return (double)part->at[AFTER].amount / (double)MAX(part->at[BEFORE].amount, 1);
}

static bool is_within(double ratio, double centre, double factor)
{
    return ratio < centre * factor && ratio > centre / factor;
}

/* Of the telling parts; 1 if there are too few. */
static double median_ratio(const change_vector *parts)
{
    ratio_vector ratios = {0};
    vector_each (part, parts)
        if (is_telling(part))
            vector_push(&ratios, ratio_of(part));
    vector_sort(&ratios, compare_doubles);
    double median = 1;
    if (ratios.count >= TELLING_ROWS)
        median = sqrt(ratios.items[(ratios.count - 1) / 2] * ratios.items[ratios.count / 2]);
    vector_deinit(&ratios);
    return median;
}

/* A busier machine slows everything alike, while edits give all sorts of ratios. So most parts must
 * agree on the ratio, and R's start-up must have gone a good way with them. Where the profiles lack
 * that, no part may have stayed as it was. */
static bool is_machines_doing(const struct drift_evidence *evidence, double ratio)
{
    const change_vector *parts = &evidence->own_parts;
    size_t telling = 0;
    size_t agreeing = 0;
    size_t unmoved = 0;
    vector_each (part, parts) {
        telling += is_telling(part);
        agreeing += is_telling(part) && is_within(ratio_of(part), ratio, AGREEMENT);
        unmoved += is_telling(part) && is_within(ratio_of(part), 1, AGREEMENT);
    }
    return agreeing >= TELLING_ROWS && 2 * agreeing > telling &&
           (is_telling(&evidence->startup)
                ? log(ratio_of(&evidence->startup)) / log(ratio) > STARTUP_PART
                : unmoved == 0);
}

struct change_judge change_judge_create(const struct weight totals[2],
                                        const struct drift_evidence *evidence, size_t test_count)
{
    const change_vector *parts = &evidence->parts;
    struct change_judge judge = {{totals[BEFORE], totals[AFTER]},
                                 .factor = median_ratio(parts),
                                 .threshold =
                                     normal_threshold(FALSE_ALARMS / (double)MAX(test_count, 1))};
    double own_ratio = median_ratio(&evidence->own_parts);
    if (!is_within(own_ratio, 1, USUAL_DRIFT) && is_machines_doing(evidence, own_ratio))
        judge.drift = judge.factor = own_ratio;
    else
        judge.drift = is_within(judge.factor, 1, USUAL_DRIFT) ? judge.factor : 1;
    vector_each (part, parts)
        if (is_telling(part) && is_within(ratio_of(part), judge.drift, USUAL_DRIFT))
            for (int side = BEFORE; side <= AFTER; side++)
                weight_add(&judge.steady[side], part->at[side]);
    return judge;
}

bool change_judge_has_large_drift(const struct change_judge *judge)
{
    return !is_within(judge->drift, 1, USUAL_DRIFT);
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

/* Likewise for its share of the whole; or, if `is_among_steady`, of itself and the steady parts. */
static double share_score(const struct change_judge *judge, const struct change *change,
                          bool is_among_steady)
{
    double shares[2];
    double counts[2]; /* of equal samples that would be as precise */
    for (int side = BEFORE; side <= AFTER; side++) {
        uint64_t whole = is_among_steady ? judge->steady[side].amount + change->at[side].amount
                                         : judge->totals[side].amount;
        double total = (double)MAX(whole, 1);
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
    double sign = change_beyond_drift(judge, change) < 0 ? -1 : 1;
    /* A slower machine can hide a gain. But no row is called slower unless it takes longer. */
    bool has_own_time_moved = sign < 0 ? change_judge_has_large_drift(judge) ||
                                             time_score(judge, change, 1) < -judge->threshold / 2
                                       : time_score(judge, change, 1) > judge->threshold;
    /* Where another row gains far more, this one's share of the whole rises in spite of its gain.
     */
    return has_own_time_moved &&
           sign * time_score(judge, change, judge->drift) > judge->threshold &&
           (sign * share_score(judge, change, false) > judge->threshold ||
            (judge->steady[BEFORE].amount > 0 &&
             sign * share_score(judge, change, true) > judge->threshold));
}

double change_beyond_drift(const struct change_judge *judge, const struct change *change)
{
    return (double)change->at[AFTER].amount - judge->drift * (double)change->at[BEFORE].amount;
}

double change_amount(const struct change *change)
{
    return (double)change->at[AFTER].amount - (double)change->at[BEFORE].amount;
}

double change_error_amount(const struct change *change)
{
    return normal_threshold(0.05) * sqrt(change->at[BEFORE].variance + change->at[AFTER].variance);
}
