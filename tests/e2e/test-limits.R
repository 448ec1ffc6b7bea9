# The limits that batch systems set, and a recorder that fails.

test_that("128 live workers are all recorded within 2 GB of address space", {
  script <- write_file("crowd.R", c(
    "folder <- tempfile(); dir.create(folder)",
    "gather <- function(i) {",
    "  file.create(file.path(folder, i))",
    "  while (length(list.files(folder)) < 128) Sys.sleep(0.2)",
    "  Sys.sleep(1.5)",
    "}",
    "x <- parallel::mclapply(1:128, gather, mc.cores = 128)",
    "quit(status = 5)"
  ))
  run <- record("-q", script, prefix = c("prlimit", "--as=2000000000"), status = 5,
                env = c(OPENBLAS_NUM_THREADS = 1))
  expect_equal(run$stderr, "")
  workers <- report(run, "--metric", "wall", "--by", "process", "--focus", "gather")
  expect_equal(nrow(workers$rows), 128)
})

test_that("with less room, the processes that fit are recorded, and the rest are owned up to", {
  signal <- tempfile()
  crowd <- "x <- parallel::mclapply(1:40, function(i) Sys.sleep(1), mc.cores = 40)"
  step <- sprintf("if (file.exists('%s')) %s else spin(0.05)", signal, crowd)
  started <- start_patient(step, "-q")
  await_commit(started)
  size <- 1024 * as.numeric(status_of(started$process$get_pid(), "VmSize"))
  limit_recorder(started, sprintf("--as=%.0f", size + 100e6))
  file.create(signal)
  Sys.sleep(3)
  release(started)
  run <- finish_recording(started)
  expect_equal(run$status, 0)
  expect_match(run$stderr, "Some processes were not recorded: .*Cannot allocate memory")
  expect_seconds(time_in(stacks(run), "last"), 0.3)
})

test_that("a small limit on files gives a small ring, and costs no sample", {
  started <- start_patient("spin(0.05)", "-q", prefix = c("prlimit", "--fsize=4000000"))
  release(started)
  run <- finish_recording(started)
  expect_equal(run$stderr, "")
  expect_whole(run)
  counted <- record("-q", "--count", "stats", "-e", "1", prefix = c("prlimit", "--fsize=4000000"))
  expect_match(counted$stderr, "Calls were not counted: File too large")
})

# Every process of this job is far under the limit, but the recorder has work with each.
test_that("a recorder that nears its limit on CPU time saves what it has, and waits", {
  folder <- new_folder()
  loop <- sprintf("until [ -e %s/stop ]; do sh -c 'for i in $(seq 300); do /bin/true; done'; done",
                  folder)
  started <- start_recording("-q", "--all-processes", "--", "sh", "-c",
                             paste("echo ready;", loop, "; exit 9"))
  output_of(c("prlimit", "--pid", started$process$get_pid(), "--cpu=2:2"))
  await(function() nrow(query(partial_of(started), "SELECT * FROM note")) > 0)
  file.create(file.path(folder, "stop"))
  run <- finish_recording(started)
  expect_equal(run$status, 9)
  expect_match(run$stderr, "Only the first [0-9.]+ s were recorded, because .* CPU time")
  expect_false(report(run)$partial)
})

test_that("SIGXCPU and SIGXFSZ are the program's to handle", {
  for (signal in c("XCPU", "XFSZ")) {
    started <- start_recording("-q", "--", "sh", "-c", sprintf(
      "trap 'exit 4' %s; echo ready; while :; do sleep 0.05; done", signal
    ))
    output_of(c("kill", "-s", signal, started$process$get_pid()))
    run <- finish_recording(started)
    expect_equal(run$status, 4)
    expect_false(report(run)$partial)
  }
})

test_that("a recorder that crashes still passes signals on, and ends as the program does", {
  started <- start_patient("spin(0.05)", "-q")
  await_commit(started)
  output_of(c("kill", "-s", "SEGV", started$process$get_pid()))
  # The file is empty for a moment, during the exec.
  command <- sprintf("/proc/%d/cmdline", started$process$get_pid())
  await(function() length(grepRaw("--await", readBin(command, "raw", 4096), fixed = TRUE)) > 0)
  started$process$signal(tools::SIGTERM)
  run <- finish_recording(started)
  expect_equal(run$status, -tools::SIGTERM)
  expect_match(run$stderr, "crashed; only the first [0-9.]+ s were saved, in \\S+[.]partial\n$")
  expect_seconds(time_in(stacks(partial_of(started)), "first"), 0.3)
})

test_that("a stopped recorder holds up neither counting nor the memory hooks", {
  for (options in list(c("--count", "splines"), "--memory=exact")) {
    started <- start_patient(paste(
      "{ Sys.sleep(0.05); if (file.exists(file.path(dirname(commandArgs(TRUE)), 'go'))) {",
      "library(splines); x <- parallel::mclapply(1:200, sqrt, mc.preschedule = FALSE);",
      "for (i in 1:3e5) x <- numeric(200); break } }"
    ), "-q", options, arguments = file.path(go <- new_folder(), "go"))
    started$process$suspend()
    file.create(file.path(go, "go"))
    # The recorder stays stopped until the job is done.
    expect_true(await(function() file.exists(file.path(started$folder, "done"))))
    started$process$resume()
    expect_match(finish_recording(started)$stderr, "did not answer|stood still")
  }
})
