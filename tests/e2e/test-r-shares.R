# Kernel time, and everything where perf events are forbidden, is known only to the tick.
ticks_in <- function(run, seconds) seconds * query(run, "SELECT tick_hz FROM run")$tick_hz

for (clock in c("with", "without")) {
  prefix <- if (clock == "without") forbidding("perf_event_open")

  test_that(paste("known shares of R, C++ and Fortran are measured", clock, "perf events"), {
    run <- record("shares.R", prefix = prefix)
    truth <- as.numeric(lines_of(run$stdout))
    rows <- report(run, "--focus", "^mixed$")
    names <- c("in_r", "known::in_cpp", "in_fortran")
    for (i in 1:3) {
      expect_share(truth[i] / sum(truth), c(0.1, 0.3, 0.6)[i], 5000)
      expect_share(row_of(rows, names[i])$total / rows$total, truth[i] / sum(truth), rows$samples)
    }
    expect_seconds(rows$total, sum(truth))
  })

  test_that(paste("time in short system calls counts", clock, "perf events"), {
    run <- record("kernel.R", prefix = prefix)
    truth <- as.numeric(lines_of(run$stdout))
    rows <- report(run, "--focus", "^alternate$")
    share <- row_of(rows, "in_kernel")$total / rows$total
    expect_share(truth[2] / sum(truth), 0.5, 5000)
    expect_share(share, truth[2] / sum(truth), ticks_in(run, sum(truth)))
  })
}
