burner_program <- local({
  source <- write_file("p.c", c(
    "#include <stdlib.h>", "#include <time.h>",
    "int main(int count, char **arguments) {",
    "  while (clock() < atof(arguments[1]) * CLOCKS_PER_SEC)",
    "    for (volatile int i = 0; i < 1e6;) i++;",
    "}"
  ))
  output_of(c("cc", "-O1", source), wd = dirname(source))
  file.path(dirname(source), "a.out")
})

rate_of <- function(run, ...) with(report(run, ...), samples / total)

# A machine may forbid perf events to everything, tests included; the tick must then be explained.
kernel <- kernel_rates()
has_perf <- kernel$is_perf

test_that("the profile and doctor agree with the kernel", {
  expect_equal(query(record("--", "true"), "SELECT tick_hz FROM run")$tick_hz, kernel$tick_hz)
  expect_equal(grepl("Sampling is at the kernel's tick", mixprof("doctor")$stdout), !has_perf)
})

test_that("a thread gets 1 kHz for 5 s, and then the tick", {
  run <- record("--", burner_program, "6")
  last_fast <- query(run, "SELECT sum(weight_ns) / 1e9 AS s FROM sample WHERE clock = 1")$s
  if (has_perf) {
    expect_seconds(last_fast, 5)
    expect_equal(rate_of(run, "--to", "4"), 1000, tolerance = 0.05)
    expect_match(unwrap(run$stderr), "1 kHz for a thread's first 5 s, then \\d+ Hz")
  } else {
    expect_match(unwrap(run$stderr), "not 1 kHz: perf events")
  }
  expect_seconds(report(run)$total, 6)
})

test_that("--rate fixes the rate", {
  slow <- record("--rate", "50", "--", burner_program, "1")
  expect_equal(rate_of(slow), 50, tolerance = 0.05)
  expect_match(slow$stderr, "samples at (5\\d|49) Hz[.]")
  fast <- record("--rate", "5000", "--", burner_program, "1")
  expect_equal(rate_of(fast), if (has_perf) 5000 else kernel$tick_hz, tolerance = 0.05)
  expect_seconds(report(fast)$total, 1)
})

test_that("without perf events the rate is the tick, and the summary and doctor say why", {
  run <- record("--rate", "5000", "--", burner_program, "1", prefix = forbidding("perf_event_open"))
  # A thread that shares its core may meet more ticks than its CPU time holds.
  ticks <- query(run, "SELECT elapsed_ns / 1e9 AS s FROM run")$s * kernel$tick_hz
  expect_lte(report(run)$samples, ticks + 1)
  expect_seconds(report(run)$total, 1)
  expect_match(unwrap(run$stderr), "not 5 kHz: perf events are forbidden")
  doctor <- execute(c(forbidding("perf_event_open"), mixprof_path, "doctor"))
  expect_equal(doctor$status, 0)
  expect_match(unwrap(doctor$stdout), "ok R 4.* limited Sampling is at the kernel's tick")
})

test_that("doctor fails without R", {
  doctor <- mixprof("doctor", env = c(PATH = new_folder()))
  expect_equal(doctor$status, 1)
  expect_match(doctor$stdout, "problem +There is no R on PATH")
})
