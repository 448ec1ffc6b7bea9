# Forks that are over before a tick, and libraries that do not last.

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
