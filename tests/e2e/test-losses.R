test_that("SIGTERM and SIGHUP are passed on, and the profile is written", {
  for (signal in c(tools::SIGTERM, tools::SIGHUP)) {
    started <- start_patient()
    started$process$signal(signal)
    run <- finish_recording(started)
    expect_equal(run$status, -signal)
    expect_seconds(time_in(stacks(run), "first"), 0.3)
  }
})

test_that("when mixprof is killed the program runs on, and what was committed can be read", {
  started <- start_patient("{ spin(0.01); x <- parallel::mclapply(1:2, sqrt, mc.cores = 2) }")
  await_commit(started)
  started$process$signal(tools::SIGKILL)
  Sys.sleep(0.3)
  expect_true(release(started))
  expect_true(report(partial_of(started))$partial)
  expect_seconds(time_in(stacks(partial_of(started)), "first"), 0.3)
  expect_match(mixprof("summary", partial_of(started)$path)$stderr, "is partial")
  expect_refusal(mixprof("summary", started$path), 1, "read the unfinished")
})

test_that("a full ring costs samples, which even -q counts, and not the program", {
  # Each sample of a stack that keeps changing takes several kilobytes.
  started <- start_patient(paste(
    "{ f <- compiler::cmpfun(function(n) if (n == 0) for (i in 1:1e4) i else f(n - 1));",
    "g <- function() f(90); for (i in 1:300) { f(90); g() } }"
  ), "-q", "--rate", "10000")
  started$process$suspend()
  cpu <- function() sum(ps::ps_cpu_times(ps::ps_handle(as.integer(started$line)))[1:2])
  until <- cpu() + if (kernel_rates()$is_perf) 3 else 20
  await(function() cpu() > until)
  started$process$resume()
  release(started)
  run <- finish_recording(started)
  expect_equal(run$status, 0)
  expect_match(run$stderr, "Lost: [1-9][0-9,]* samples")
  account <- query(run, "SELECT cpu_ns / 1e9 AS kernel, lost_ns / 1e9 AS lost FROM run")
  expect_equal(report(run)$total + account$lost, account$kernel, tolerance = 0.1)
})

test_that("a program that cannot have a ring runs, and the summary says so", {
  run <- record("-e", "cat('ran')", prefix = forbidding("memfd_create"))
  expect_equal(run$stdout, "ran")
  expect_match(unwrap(run$stderr), "was not sampled: it could not make a buffer")
})

test_that("a child that outlives the command does not hang it, and goes on", {
  folder <- new_folder()
  child <- write_file("child.R", c(sprintf("setwd('%s')", folder), "file.create('up')",
                                   "while (!file.exists('stop')) sum(sqrt(1:1e5))",
                                   "file.create('done')"))
  record("-e", sprintf(
    "system('Rscript %s >/dev/null 2>&1 &'); while (!file.exists('%s/up')) Sys.sleep(0.01)",
    child, folder
  ))
  expect_true(release(list(folder = folder)))
})

test_that("nothing is left behind, and nothing is made that others could open", {
  temporary <- new_folder()
  shared_before <- list.files("/dev/shm")
  run <- record("workers.R", env = c(TMPDIR = temporary))
  expect_equal(list.files(dirname(run$path), all.files = TRUE, no.. = TRUE), "profile.mixprof")
  expect_equal(grep("^Rtmp", list.files(temporary), value = TRUE, invert = TRUE), character())
  expect_equal(list.files("/dev/shm"), shared_before)
  seen <- record("-e", "cat(grep('mixprof', readLines('/proc/self/maps'), value = TRUE))")$stdout
  expect_match(seen, "/memfd:mixprof (deleted)", fixed = TRUE)
})
