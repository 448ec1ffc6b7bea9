# Threads that are over before a tick. As the tests of waiting do, this needs a free core: a thread
# that has to queue for one starts just after a tick, and not at a random time. Here each thread
# takes over the core of the one before it.

test_that("threads of 2 ms are placed where they ran, with or without perf events", {
  script <- write_file("brief.R", c(
    "source('helpers.R')",
    "load_c(c('#include <pthread.h>',",
    "  'static void burn(double s) { for (s += thread_seconds(); thread_seconds() < s;)',",
    "  '  for (volatile int i = 0; i < 3000;) i++; }',",
    "  'void *shorter(void *a) { burn(0.001); return a; }',",
    "  'void *longer(void *a) { burn(0.003); return a; }',",
    "  'SEXP many(void) { pthread_t t; for (int i = 0; i < 1000; i++) {',",
    "  '  pthread_create(&t, 0, rand() % 2 ? shorter : longer, 0); pthread_join(t, 0); }',",
    "  '  return R_NilValue; }'), '-include stdlib.h')",
    "invisible(parallel::mcaffinity(parallel::mcaffinity()[1]))",
    "x <- .Call('many')"
  ))
  for (prefix in list(NULL, forbidding("perf_event_open"))) {
    run <- record(script, prefix = prefix)
    found <- stacks(run)
    times <- c(time_in(found, "many > shorter"), time_in(found, "many > longer"))
    ticks <- 2 * query(run, "SELECT tick_hz FROM run")$tick_hz
    expect_equal(sum(times), 2, tolerance = 0.15)
    expect_share(times[1] / sum(times), 0.25, ticks)
    expect_lt(time_in(found, "<unsampled>"), 0.05 * sum(times))
  }
})
