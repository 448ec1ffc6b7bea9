test_that("a script has lines, and still sees itself at top level", {
  run <- record("script-lines.R")
  expect_equal(run$stdout, "TRUE --file=script-lines.R \n")
  hottest <- report(run, "--by", "line")$rows[1, ]
  expect_equal(list(hottest$name, hottest$file, hottest$line), list("main", "script-lines.R", 6))
  expect_match(mixprof("report", run$path, "--by", "line")$stdout, "total + sqrt", fixed = TRUE)
})

test_that("a script's lines do not depend on how it was saved", {
  lines <- c("# caf\u00e9", "", "f <- function() {", "  for (i in 1:1e7) sqrt(i)", "}", "f()")
  saved <- list(
    crlf = paste0(lines, "\r\n", collapse = ""),
    unended = paste(lines, collapse = "\n"),
    tabs = paste0(gsub("  ", "\t", lines), " \n", collapse = "")
  )
  for (text in saved) {
    path <- file.path(new_folder(), "my script.R")
    writeBin(charToRaw(text), path)
    hottest <- report(record(path), "--by", "line", "--focus", "^f$")$rows[1, ]
    expect_equal(list(hottest$file, hottest$line), list("my script.R", 4))
  }
})

test_that("top-level code, and the second of two equal definitions, have their own lines", {
  definition <- "f <- function() for (i in 1:1e7) sqrt(i)"
  run <- record(write_file("top.R", c(definition, "x <- sort(runif(2e6))", definition, "f()")))
  rows <- report(run, "--by", "line")$rows
  expect_equal(rows$line[rows$name == "f"], 3)
  expect_true(all(c(2, 4) %in% rows$line[rows$name == "<top level>"]))
})

test_that("--no-keep-source and -- COMMAND leave keep.source off", {
  script <- write_file("keep.R", "cat(getOption('keep.source'), Sys.getenv('R_TESTS', 'unset'))")
  plain <- output_of(c("Rscript", script))
  expect_equal(record(script)$stdout, sub("FALSE", "TRUE", plain))
  expect_equal(record("--no-keep-source", script)$stdout, plain)
  expect_equal(record("--", "Rscript", script)$stdout, plain)
})

test_that("libraries that vanish keep their names and lines", {
  run <- record("vanishing-library.R")
  rows <- report(run, "--by", "line")$rows
  for (name in c("burn_one", "burn_two")) {
    expect_seconds(sum(rows$total[rows$name == name & rows$line == 2]), 0.3)
    expect_match(mixprof("report", run$path, "--by", "line", env = c(COLUMNS = "200"))$stdout,
                 paste0("SEXP ", name, "(void)"), fixed = TRUE)
  }
})

test_that("a library that is rebuilt in place keeps each version's source", {
  run <- record("rebuilt-library.R")
  text <- mixprof("report", run$path, "--by", "line", env = c(COLUMNS = "200"))$stdout
  for (name in c("version_one", "version_two")) {
    expect_seconds(row_of(report(run), name)$total, 0.3)
    expect_match(text, sprintf("changing.c:2 +%s +SEXP %s", name, name))
  }
})
