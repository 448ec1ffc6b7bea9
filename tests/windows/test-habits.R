test_that("a script with an awkward path and CRLF gets its arguments, and has lines", {
  folder <- file.path(new_folder(), "gr\u00f6\u00dfe und \u6f22")
  dir.create(folder)
  script <- write_file("my script.R", folder = folder, c(
    "writeLines(commandArgs(TRUE))", "f <- function() {", "  for (i in 1:1e7) sqrt(i)", "}", "f()"
  ))
  expect_true(as.raw(13) %in% readBin(script, "raw", 100))
  words <- c("two words", "back\\slash", "\u00e9")
  output <- chartr("/", "\\", file.path(folder, "out put.mixprof"))
  result <- mixprof("run", "--rate=10000", "-o", output, chartr("/", "\\", script), words)
  expect_equal(lines_of(result$stdout), words, info = result$stderr)
  first <- summary_of(list(path = output))$lines[1, ]
  expect_equal(list(first$file, first$line, first$text),
               list("my script.R", 3, "for (i in 1:1e7) sqrt(i)"))
})

test_that("an expression keeps its quotes and lines, and a program its input", {
  code <- "cat(\"a \\\"b\\\" %PATH% & ^ | \\\\\",\n  readLines('stdin'))"
  expect_equal(record("-e", code, input = "typed")$stdout, "a \"b\" %PATH% & ^ | \\ typed")
})

test_that("run ends as the program did", {
  expect_match(record("-e", "quit(status = 42)", status = 42)$stderr, "status 42")
  expect_refusal(mixprof("run", "--", "no-such-program"), 127, "no such program")
  expect_refusal(mixprof("run", "no-such-script.R"), 127, "no such file")
})

test_that("a crash has its code and its cause, and loses no sample", {
  script <- write_file("crash.R", c(
    "source('helpers.R')", "spin(0.3)",
    "load_c(c('#include <windows.h>',",
    "  'void crash(void) { TerminateProcess(GetCurrentProcess(), 0xC0000005); }'))",
    ".C('crash')"
  ))
  run <- record(script, status = as.numeric(execute(c("Rscript", script))$status))
  expect_match(unwrap(run$stderr), "0xC0000005")
  expect_seconds(time_in(stacks(run), "spin"), 0.3)
})

test_that("R is found through the registry when it is not on PATH", {
  bare <- c(PATH = file.path(Sys.getenv("SystemRoot"), "system32"))
  expect_equal(record("-e", "cat(6 * 7)", env = bare)$stdout, "42")
  expect_match(mixprof("doctor", env = bare)$stdout, "functions, builtins and\\s+lines")
})

test_that("Ctrl-C interrupts R, and the profile is saved", {
  path <- file.path(new_folder(), "profile.mixprof")
  # This has the Rscript.exe that most people have on PATH, which only starts the real one.
  before <- Sys.getenv("PATH")
  on.exit(Sys.setenv(PATH = before))
  Sys.setenv(PATH = paste(normalizePath(file.path(R.home(), "bin")), before, sep = ";"))
  started <- start(c(mixprof_path, "run", "--rate=10000", "-o", path, write_file("patient.R", c(
    "source('helpers.R')", "spin(0.3)",
    "tryCatch({ writeLines('ready'); flush(stdout()); Sys.sleep(600) },",
    "  interrupt = function(e) quit(status = 7))"
  ))))
  expect_equal(from_outside("press_ctrl_c", started$process$get_pid()), 0)
  started$process$wait(60000)
  expect_equal(started$process$get_exit_status(), 7)
  expect_seconds(time_in(stacks(list(path = path)), "spin"), 0.3)
})

test_that("an output that another program holds open loses nothing", {
  path <- record("-e", "1")$path
  held <- file(path, "rb")
  on.exit(close(held))
  result <- mixprof("run", "--rate=10000", "-o", path, "-e", "source('helpers.R'); spin(0.3)")
  expect_equal(result$status, 0)
  expect_match(result$stderr, "another program has it open")
  saved <- sub(".*the whole profile is in (.*)\n.*", "\\1", result$stderr)
  expect_seconds(time_in(stacks(list(path = saved)), "spin"), 0.3)
})

test_that("the line of the top level is dropped, not guessed, once an error may have moved it", {
  run <- record(write_file("errors.R", c(
    "source('helpers.R')", "spin(0.2)", "options(error = expression(NULL))", "stop('on purpose')",
    "spin(0.3)"
  )))
  rows <- report(run, "--by", "line", "--focus", "^spin$")$rows
  expect_equal(na.omit(rows$line[rows$name == "<top level>"]), 2, ignore_attr = TRUE)
})
