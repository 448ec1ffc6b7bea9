# A wait ends no sooner than asked, and each end is placed to within a look of the recorder's. How
# much longer it took is up to the machine, so the cases print what the clock gave.
look <- 0.007

expect_wait <- function(actual, seconds) {
  testthat::expect_lt(abs(actual - seconds), 4 * look + 2 * tick,
                      label = sprintf("the gap between %.3f and %.3f s", actual, seconds))
}

# The wall time is the process's life. Of its CPU time, up to 3% is missed, and up to 30% is in the
# kernel, which is known only to the tick.
expect_whole_run <- function(run) {
  lifetime <- query(run, "SELECT (max(end_ns) - min(start_ns)) / 1e9 AS s FROM process
                          WHERE pid = (SELECT pid FROM process WHERE has_r ORDER BY start_ns)
                          AND is_sampled")$s
  cpu <- sum(stacks(run, "--metric", "wall", "--ignore", "<waiting>|<preempted>")$seconds)
  tick_hz <- query(run, "SELECT tick_hz FROM run")$tick_hz
  testthat::expect_lt(abs(report(run, "--metric", "wall")$total - lifetime),
                      0.03 * cpu + 5 * sqrt(0.3 * cpu / tick_hz))
}

test_that("wall time shows where R slept, waited for a child and computed", {
  run <- record("waiting.R")
  truth <- as.numeric(lines_of(run$stdout))
  wall <- stacks(run, "--metric", "wall")
  expect_wait(time_in(wall, "nap > Sys.sleep > <waiting>"), truth[1])
  expect_wait(time_in(wall, "shell_out > system > <waiting>"), truth[2])
  expect_seconds(time_in(wall, "compute"), truth[3], stretches = 2)
  cpu <- stacks(run)
  expect_seconds(time_in(cpu, "compute"), 0.4)
  expect_seconds(time_in(cpu, "nap") + time_in(cpu, "shell_out"), 0, stretches = 2)
  expect_equal(time_in(cpu, "<waiting>"), 0)
  expect_complete(run, "--metric", "wall")
  expect_whole_run(run)
  expect_match(run$stderr, "It waited for .*--metric wall")
})

test_that("waits that are shorter than a look are shared out fairly", {
  run <- record("short-waits.R")
  truth <- as.numeric(lines_of(run$stdout))
  wall <- stacks(run, "--metric", "wall")
  seen <- c(time_in(wall, "brief > <waiting>"), time_in(wall, "briefer > <waiting>"))
  expect_share(seen[1] / sum(seen), truth[1] / sum(truth), sum(truth) / look)
  expect_equal(sum(seen), sum(truth), tolerance = 0.05)
})

test_that("a wait in unoptimised native code has its whole stack", {
  script <- write_file("lock.R", c(
    "source('helpers.R')",
    "load_c(c('#include <unistd.h>', 'void inner(void) { usleep(300000); }',",
    "         'SEXP outer(void) { inner(); return R_NilValue; }'))",
    "hold <- function() .Call('outer')", "hold()"
  ))
  run <- record(script, env = c(R_MAKEVARS_USER = write_file("Makevars", "CFLAGS = -O0 -g")))
  path <- "hold > .Call > outer > inner > usleep > <waiting>"
  expect_gt(time_in(stacks(run, "--metric", "wall"), path), 0.3 - 3 * look)
})

test_that("where reading a process is forbidden, the total is right and the summary says so", {
  run <- record("waiting.R", prefix = forbidding("process_vm_readv"))
  expect_whole_run(run)
  expect_gt(time_in(stacks(run, "--metric", "wall"), "<waiting>"), 0.8 - 3 * look)
  expect_equal(time_in(stacks(run, "--metric", "wall"), "nap > <waiting>"), 0)
  expect_match(unwrap(run$stderr), "stacks of the waits are missing")
  doctor <- output_of(c(forbidding("process_vm_readv"), mixprof_path, "doctor"))
  expect_match(doctor, "limited +Waiting time has no stacks")
})

test_that("an idle prompt is left out", {
  typist <- "(echo 'Sys.sleep(0.2)'; sleep 2; echo 'q()') | R --vanilla --interactive"
  run <- record("--", "sh", "-c", typist)
  wall <- stacks(run, "--metric", "wall")
  expect_gt(time_in(wall, "Sys.sleep > <waiting>"), 0.2 - 3 * look)
  expect_equal(sum(wall$seconds[vapply(wall$frames, identical, TRUE,
                                       c("<top level>", "<waiting>"))]), 0)
  expect_match(mixprof("summary", run$path, "--metric", "wall")$stdout, "Left out: .* R's prompt")
})

test_that("wall time is not multiplied by threads or processes", {
  expect_whole_run(record("threads.R"))
  run <- record("workers.R")
  expect_whole_run(run)
  expect_equal(time_in(stacks(run, "--metric", "wall"), "in_fork"), 0)
  expect_gt(time_in(stacks(run, "--metric", "wall", "--process", "workRSOCK"), "<waiting>"), 0)
})
