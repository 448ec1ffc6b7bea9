#include <math.h>

#include "base/clock.h"
#include "report/change.h"
#include "testing.h"

enum { ROW_LIMIT = 300, PAIRS = 1000 };

static double uniform(void)
{
    return ((double)random_below(1 << 30) + 0.5) / (1 << 30);
}

static double normal(void)
{
    return sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform());
}

static uint64_t poisson(double mean)
{
    if (mean > 100)
        return (uint64_t)lround(mean + sqrt(mean) * normal());
    uint64_t count = 0;
    double sum = -log(uniform());
    while (sum < mean) {
        sum -= log(uniform());
        count++;
    }
    return count;
}

struct pair {
    size_t count;
    struct change rows[ROW_LIMIT];
    struct weight totals[2];
    struct change startup;
};

/* Two runs of a job whose rows' times fall off as 1/rank. The machine's speed differs by up to 30%,
 * each row's by a few percent more, and `planted` multiplies the time of the row of rank `rank`.
 * Every fifth row is sampled at the tick. */
static struct pair simulate(double samples, size_t rank, double planted)
{
    struct pair pair = {5 + random_below(ROW_LIMIT - 5)};
    double speeds[] = {1, exp(0.52 * (uniform() - 0.5))};
    for (size_t i = 0; i < pair.count; i++)
        for (int side = BEFORE; side <= AFTER; side++) {
            double mean = samples / log((double)pair.count) / (double)(i + 1) * speeds[side] *
                          exp(0.04 * normal());
            uint64_t ms = i % 5 == 4 ? 4 : 1;
            uint64_t count =
                poisson((side == AFTER && i + 1 == rank ? mean * planted : mean) / (double)ms);
            pair.rows[i].at[side] =
                (struct weight){count * ms * NS_PER_MS, count, (double)(count * ms * ms) * 1e12};
            weight_add(&pair.totals[side], pair.rows[i].at[side]);
        }
    return pair;
}

struct verdicts {
    int found;
    int false_alarms; /* pairs with any */
};

static struct change_judge judge_of(struct pair *pair)
{
    change_vector rows = {.items = pair->rows, .count = pair->count};
    return change_judge_create(pair->totals, &(struct drift_evidence){rows, rows, pair->startup},
                               pair->count);
}

static struct verdicts judge_many(size_t rank, double planted, double fewest_samples)
{
    struct verdicts verdicts = {0};
    for (int i = 0; i < PAIRS; i++) {
        struct pair pair = simulate(fewest_samples * pow(1000, uniform()), rank, planted);
        struct change_judge judge = judge_of(&pair);
        bool has_alarm = false;
        for (size_t row = 0; row < pair.count; row++)
            if (row + 1 == rank)
                verdicts.found += change_is_real(&judge, &pair.rows[row]);
            else
                has_alarm |= change_is_real(&judge, &pair.rows[row]);
        verdicts.false_alarms += has_alarm;
    }
    print_message("found %d, false alarms in %d of %d pairs\n", verdicts.found,
                  verdicts.false_alarms, PAIRS);
    return verdicts;
}

TEST(equal_runs_seldom_raise_an_alarm)
{
    assert_in_range(judge_many(0, 1, 100).false_alarms, 0, PAIRS / 20);
}

TEST(a_twofold_change_is_found_and_does_not_drag_others_along)
{
    static const double factors[] = {2, 0.5};
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        struct verdicts verdicts = judge_many(2, factors[i], 5000);
        assert_in_range(verdicts.found, PAIRS * 9 / 10, PAIRS);
        assert_in_range(verdicts.false_alarms, 0, PAIRS / 20);
    }
}

static struct weight milliseconds(double length)
{
    uint64_t ms = (uint64_t)length;
    return (struct weight){ms * NS_PER_MS, ms, (double)ms * 1e12};
}

/* Each row has a second before, and `machine` times its factor after; with 0 for that, there is no
 * start-up to tell of the machine. Returns a sign for each. */
static const char *verdicts_for(double machine, const double *factors, size_t count)
{
    static char signs[ROW_LIMIT];
    struct pair pair = {count, .startup = {{milliseconds(150), milliseconds(150 * machine)}}};
    for (size_t i = 0; i < count; i++)
        for (int side = BEFORE; side <= AFTER; side++) {
            pair.rows[i].at[side] = milliseconds(
                side == AFTER ? 1000 * (machine > 0 ? machine : 1) * factors[i] : 1000);
            weight_add(&pair.totals[side], pair.rows[i].at[side]);
        }
    struct change_judge judge = judge_of(&pair);
    for (size_t i = 0; i < count; i++) {
        const char *sign = change_beyond_drift(&judge, &pair.rows[i]) < 0 ? "-" : "+";
        signs[i] = *(change_is_real(&judge, &pair.rows[i]) ? sign : "=");
    }
    signs[count] = '\0';
    return signs;
}

TEST(fixes_are_found_on_a_busier_machine_and_nothing_else_is)
{
    static const double factors[] = {0.05, 0.1, 0.2, 0.4, 0.6, 1, 1, 1, 1.05, 0.95, 1, 1.1};
    static const double machines[] = {0.6, 1, 1.3, 1.7, 2.5};
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        assert_string_equal(verdicts_for(machines[i], factors, COUNT_OF(factors)), "-----=======");
}

TEST(a_gain_is_found_beside_greater_ones_that_raise_its_share)
{
    assert_string_equal(verdicts_for(1, (const double[]){0.02, 0.05, 0.1, 0.5, 1}, 5), "----=");
}

TEST(a_change_in_most_rows_is_not_the_machine_if_another_stays)
{
    for (int machine = 0; machine <= 1; machine++) {
        assert_string_equal(verdicts_for(machine, (const double[]){2, 2, 2, 1}, 4), "+++=");
        assert_string_equal(verdicts_for(machine, (const double[]){0.5, 0.5, 0.5, 1}, 4), "---=");
    }
}

RUN_TESTS(CASE(fixes_are_found_on_a_busier_machine_and_nothing_else_is),
          CASE(a_gain_is_found_beside_greater_ones_that_raise_its_share),
          CASE(a_change_in_most_rows_is_not_the_machine_if_another_stays),
          CASE(equal_runs_seldom_raise_an_alarm),
          CASE(a_twofold_change_is_found_and_does_not_drag_others_along))
