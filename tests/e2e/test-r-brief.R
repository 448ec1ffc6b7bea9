# Threads and forks that are over before a tick, and libraries that do not last.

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

test_that("short forks cost no names", {
  script <- write_file("forks.R", c(
    "nap <- function(i) Sys.sleep(runif(1, 0.02, 0.035))",
    "x <- parallel::mclapply(1:400, nap, mc.preschedule = FALSE, mc.cores = 8)"
  ))
  run <- record("-q", script)
  expect_equal(run$stderr, "")
  expect_equal(report(run, "--by", "library", "--focus", "nap", "--metric", "wall")$named, 1)
})

test_that("a loaded library whose file is emptied or rewritten harms nothing", {
  for (options in list(NULL, c("--memory", "--count", "splines"))) {
    run <- record(options, "overwritten.R", status = -9)
    expect_match(run$stdout, "finished")
    expect_seconds(time_in(stacks(run), "go_on > later"), 0.3)
    expect_seconds(time_in(stacks(run), "spoilt_3"), 0.05)
  }
})
