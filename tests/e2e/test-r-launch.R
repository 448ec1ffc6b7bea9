busy <- "busy <- function() for (i in 1:1e7) sqrt(i); busy()"

test_that("a script gets its arguments, its input and top-level printing", {
  script <- write_file("echo.R", c("commandArgs(TRUE)", "readLines('stdin')", "message('aside')"))
  arguments <- c("one", "two words", "--rate", "-q")
  plain <- execute(c("Rscript", script, arguments), input = c("a", "b"))
  run <- record("-q", script, arguments, input = c("a", "b"))
  expect_equal(run[c("stdout", "stderr")], plain[c("stdout", "stderr")])
  expect_match(run$stdout, "two words")
})

test_that("every way of starting R is profiled", {
  script <- write_file("busy.R", busy)
  ways <- list(
    c("-e", "1", "-e", busy),
    c("--", "Rscript", script),
    c("--", "R", "--vanilla", "-f", script),
    c("--", "R", "CMD", "BATCH", "--no-save", script, tempfile()),
    c("--", "sh", "-c", paste("R --vanilla <", script))
  )
  for (way in ways) expect_gt(time_in(stacks(record(way)), "busy"), 0, label = toString(way))
  run <- record("--", "R", "--vanilla", "--interactive", input = c(busy, "interactive()"))
  expect_match(run$stdout, "[1] TRUE", fixed = TRUE)
  expect_gt(time_in(stacks(run), "busy"), 0)
})

test_that("run ends as the program did", {
  expect_match(record("-e", "quit(status = 7)", status = 7)$stderr, "exit status 7")
  expect_match(record("-e", "stop('oh no')", status = 1)$stderr, "oh no")
  killed <- record("-e", "tools::pskill(Sys.getpid(), 15); Sys.sleep(60)", status = -15)
  expect_match(killed$stderr, "signal 15")
})

test_that("an interrupt reaches R once, whether it is sent to the group or to mixprof", {
  script <- write_file("patient.R", c(
    "count <- 0",
    "wait <- function(seconds, first) tryCatch({",
    "  if (first) cat('ready\\n')",
    "  Sys.sleep(seconds)",
    "}, interrupt = function(e) count <<- count + 1)",
    "ignored <- c(wait(60, TRUE), wait(0.5, FALSE))",
    "cat(count)"
  ))
  for (sign in c("-", "")) {
    started <- start_recording(script)
    output_of(c("kill", "-INT", "--", paste0(sign, started$process$get_pid())))
    expect_equal(finish_recording(started)[c("status", "stdout")], list(status = 0, stdout = "1"))
  }
})

test_that("with --no-keep-source, functions serialize and compare as they do without mixprof", {
  script <- write_file("same.R", c(
    "f <- function(x) x", "g <- function(x) x",
    "cat(length(serialize(f, NULL)), identical(list(f), list(g), ignore.srcref = FALSE))"
  ))
  plain <- output_of(c("Rscript", script))
  expect_equal(record("--no-keep-source", script)$stdout, plain)
  expect_false(record(script)$stdout == plain)
})
