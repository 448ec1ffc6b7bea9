#include <Rinternals.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Reads the clock for `seconds`, and returns the share of that time which went to interruptions.
 * A gap of over `longest` is the scheduler's or the host's, and is left out. */
SEXP stolen_share(SEXP seconds, SEXP longest)
{
    double limit = Rf_asReal(longest);
    double last = now();
    double end = last + Rf_asReal(seconds);
    double stolen = 0;
    while (last < end) {
        double gap = now() - last;
        stolen += gap > 1e-6 && gap < limit ? gap : 0;
        last += gap;
    }
    return Rf_ScalarReal(stolen / Rf_asReal(seconds));
}
