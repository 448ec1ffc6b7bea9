# A profile from Windows is read by that system's rules, on any other.

# The released profile, changed to look as if it had been recorded on Windows, and then by `sql`.
from_windows <- function(sql = "") {
  run <- list(path = file.path(new_folder(), "windows.mixprof"))
  output_of(c(mixprof_path, "merge", normalizePath("../released/format-1.mixprof"), "-o", run$path))
  query(run, paste(
    "UPDATE run SET system = 'windows';",
    "UPDATE source SET path = 'C:/Users/Ann Lee' || path;",
    "UPDATE library SET path = 'C:/Users/Ann Lee/job.dll' WHERE path LIKE '%/job.so';",
    sql
  ))
  run
}

text_of <- function(command, run, ...) unwrap(output_of(c(mixprof_path, command, run$path, ...)))

test_that("an exit code is explained by the system that gave it", {
  ended <- function(sql) text_of("summary", from_windows(paste("UPDATE run SET", sql)))
  expect_match(ended("exit_status = 3221225477"), "status 0xC0000005 (access violation).",
               fixed = TRUE)
  expect_match(ended("exit_status = 3221229823"), "status 0xC00010FF.", fixed = TRUE)
  expect_match(ended("exit_status = 3"), "status 3.", fixed = TRUE)
  expect_match(ended("system = 'linux', exit_signal = 7"), "signal 7 (Bus error)", fixed = TRUE)
})

test_that("a file is found by a path with a drive, in any case", {
  run <- from_windows()
  for (name in c("C:/Users/Ann Lee/tmp/job/job.c", "c:/users/ann lee/tmp/job/JOB.C")) {
    expect_match(text_of("annotate", run, "--source", name), "volatile int i", fixed = TRUE)
  }
})

test_that("a page without source still names a script that is on a drive", {
  expect_holds(make_page("view", from_windows()$path, "--no-source"), '"title":"job.R"')
})

test_that("a DLL without lines gets the advice that works on Windows", {
  strip <- "UPDATE frame SET source = NULL, line = 0 WHERE source = 2;
    UPDATE function SET source = NULL, line = 0 WHERE source = 2;"
  expect_match(text_of("annotate", from_windows(strip), "--function", "step"),
               "job.dll has no debug information. Build it with -g and without -s.", fixed = TRUE)
  packaged <- from_windows(paste(strip, "UPDATE library SET package = 'job' WHERE path LIKE '%.dll';
    UPDATE function SET package = 'job' WHERE name = 'step'"))
  expect_match(text_of("annotate", packaged, "--function", "step"),
               "install.packages(\"job\", type = \"source\", INSTALL_opts = \"--debug\")",
               fixed = TRUE)
})

test_that("an Rprof file from Windows may have backslashes and CRLF", {
  folder <- new_folder()
  dir.create(file.path(folder, "R"))
  write_file("R/a.R", "f <- function() slow()\r", folder)
  lines <- c("line profiling: sample.interval=20000", "#File 1: R\\a.R", "1#1 \"f\" ")
  rprof <- list(path = write_file("Rprof.out", paste0(lines, "\r"), folder))
  expect_match(text_of("annotate", rprof, "--source", "a.R"), "f <- function() slow()",
               fixed = TRUE)
})
