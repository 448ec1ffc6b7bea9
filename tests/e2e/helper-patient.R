# A recorded program that goes on for as long as a test needs.

# It repeats `step` until the test makes a file, and then makes one itself.
start_patient <- function(step = "spin(0.05)", ..., arguments = NULL) {
  folder <- new_folder()
  script <- write_file("patient.R", c(
    "source('helpers.R')", "first <- function() spin(0.3)", "first()",
    "cat(Sys.getpid(), '\\n', sep = '')",
    sprintf("while (!file.exists('%s/stop')) %s", folder, step),
    "last <- function() spin(0.3)", "last()",
    sprintf("writeLines('unharmed', '%1$s/new'); x <- file.rename('%1$s/new', '%1$s/done')", folder)
  ))
  c(start_recording(..., script, arguments), folder = folder)
}

await <- function(condition) {
  for (i in 1:1200) if (condition()) return(TRUE) else Sys.sleep(0.05)
  stop("it never happened")
}

release <- function(started) {
  file.create(file.path(started$folder, "stop"))
  await(function() file.exists(file.path(started$folder, "done")))
}

partial_of <- function(started) list(path = paste0(started$path, ".partial"))

await_commit <- function(started) {
  await(function() time_in(stacks(partial_of(started)), "first") > 0.25)
}

# Sets a soft limit of the recorder's, as in "--fsize=100".
limit_recorder <- function(started, limit) {
  output_of(c("prlimit", "--pid", started$process$get_pid(), paste0(limit, ":")))
}

# Nothing is missing: the profile has both ends of the job, and the kernel's count of CPU time.
expect_whole <- function(run) {
  found <- stacks(run)
  expect_seconds(time_in(found, "first"), 0.3)
  expect_seconds(time_in(found, "last"), 0.3)
  testthat::expect_false(report(run)$partial)
  kernel <- query(run, "SELECT cpu_ns / 1e9 AS seconds FROM run")$seconds
  testthat::expect_equal(sum(found$seconds), kernel, tolerance = 0.1)
}
