# What happens to a profile's files while it is being recorded.

named_in <- function(text, pattern) {
  list(path = sub(paste0(".*", pattern, " (\\S+)\n.*"), "\\1", text))
}

test_that("a reader that holds the partial file to the end costs no sample", {
  started <- start_patient("spin(0.05)", "-q")
  await_commit(started)
  reader <- processx::process$new("sqlite3", partial_of(started)$path, stdin = "|", stdout = "|")
  on.exit(reader$kill())
  reader$write_input("BEGIN; SELECT count(*) FROM sample;\n")
  held <- as.numeric(next_line(reader))
  # A kill must not cost more than usual either.
  await(function() query(partial_of(started), "SELECT count(*) AS n FROM sample")$n > held)
  late <- processx::process$new("sqlite3", c("-cmd", ".timeout 5000", partial_of(started)$path),
                                stdin = "|", stdout = "|")
  on.exit(late$kill(), add = TRUE)
  late$write_input("BEGIN; SELECT count(*) FROM sample;\n")
  next_line(late)
  release(started)
  run <- finish_recording(started)
  expect_equal(run[c("status", "stderr")], list(status = 0, stderr = ""))
  expect_whole(run)
  expect_equal(list.files(dirname(run$path)), "profile.mixprof")
  reader$write_input("SELECT count(*) FROM sample;\n")
  expect_equal(as.numeric(next_line(reader)), held)
})

test_that("writes that fail for a while cost no sample, in the run or at its end", {
  started <- start_patient("spin(0.05)", "-q")
  limit_recorder(started, "--fsize=1000")
  Sys.sleep(3)
  limit_recorder(started, "--fsize=unlimited")
  release(started)
  run <- finish_recording(started)
  expect_equal(run[c("status", "stderr")], list(status = 0, stderr = ""))
  expect_whole(run)

  started <- start_patient("spin(0.05)", "-q")
  Sys.chmod(dirname(started$path), "555")
  release(started)
  Sys.sleep(1.5)
  Sys.chmod(dirname(started$path), "755")
  run <- finish_recording(started)
  expect_equal(run$stderr, "")
  expect_whole(run)
})

test_that("a folder that is renamed is followed, and one that is made anew is used", {
  started <- start_patient("spin(0.05)", "-q")
  moved <- paste0(dirname(started$path), "-moved")
  file.rename(dirname(started$path), moved)
  release(started)
  run <- finish_recording(started)
  expect_equal(named_in(run$stderr, "was moved; the whole profile is in")$path,
               file.path(normalizePath(moved), "profile.mixprof"))
  expect_whole(list(path = file.path(moved, "profile.mixprof")))

  started <- start_patient("spin(0.05)", "-q")
  await_commit(started)
  unlink(dirname(started$path), recursive = TRUE)
  dir.create(dirname(started$path))
  release(started)
  run <- finish_recording(started)
  expect_equal(run$stderr, "")
  expect_whole(run)
})

test_that("a profile whose folder is gone is saved in a private one", {
  started <- start_patient("spin(0.05)", "-q")
  await_commit(started)
  unlink(dirname(started$path), recursive = TRUE)
  release(started)
  run <- finish_recording(started)
  expect_equal(run$status, 0)
  saved <- named_in(run$stderr, "its folder is gone; the whole profile is in")
  expect_whole(saved)
  expect_equal(format(file.mode(dirname(saved$path))), "700")
})

test_that("a file that the program makes under the output's name is not replaced", {
  path <- file.path(new_folder(), "result")
  run <- mixprof("run", "-q", "-o", path, "-e", sprintf("writeLines('precious', '%s')", path))
  expect_equal(readLines(path), "precious")
  expect_false(report(named_in(run$stderr, "the whole profile is in"))$partial)
})

test_that("writes that fail for good cost samples, and even -q says how many", {
  started <- start_patient("spin(0.05)", "-q")
  await_commit(started)
  limit_recorder(started, paste0("--fsize=", file.size(partial_of(started)$path)))
  release(started)
  run <- finish_recording(started)
  expect_equal(run$status, 0)
  pattern <- "^mixprof: .*File too large; (\\d+) of (\\d+) samples were lost, and the rest are in"
  counts <- as.numeric(regmatches(run$stderr, regexec(pattern, run$stderr))[[1]][-1])
  expect_equal(report(named_in(run$stderr, "the rest are in"))$samples, counts[2] - counts[1])
  expect_seconds(time_in(stacks(partial_of(started)), "first"), 0.3)
})

test_that("when nothing could be saved, no file is claimed or left", {
  run <- record("-q", "-e", "for (i in 1:1e6) i", prefix = c("prlimit", "--fsize=20000"))
  expect_match(run$stderr, "File too large; all \\d+ samples were lost\n$")
  expect_equal(list.files(dirname(run$path)), character())
})

test_that("the profile of a killed run is kept by each later one", {
  path <- file.path(new_folder(), "job.mixprof")
  for (i in 1:2) {
    started <- start_patient(path = path)
    await_commit(started)
    started$process$signal(tools::SIGKILL)
    release(started)
  }
  run <- mixprof("run", "-q", "-o", path, "-e", "1")
  expect_match(run$stderr, "did not finish; it is now \\S+/job.unfinished-2.mixprof\n$")
  for (name in c("job.unfinished.mixprof", "job.unfinished-2.mixprof")) {
    expect_seconds(time_in(stacks(list(path = file.path(dirname(path), name))), "first"), 0.3)
  }
})
