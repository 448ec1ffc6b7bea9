#include "burn.h"

#include <mixprof.h>
#include <omp.h>

extern "C" SEXP marked_work()
{
    MIXPROF_REGION("whole");
    for (int i = 0; i < 100000; i++) {
        MIXPROF_REGION_BEGIN("tiny");
        MIXPROF_REGION_END();
    }
#pragma omp parallel num_threads(2)
    {
        BURN(0.1);
        MIXPROF_REGION("each thread");
        BURN(0.2);
    }
    return R_NilValue;
}

extern "C" SEXP self_profiled(SEXP path)
{
    int has_started = mixprof_start(CHAR(STRING_ELT(path, 0)));
    BURN(0.2);
    int has_stopped = mixprof_stop();
    return Rf_ScalarInteger(100 * has_started + 10 * has_stopped + mixprof_stop());
}
