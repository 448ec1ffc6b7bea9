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

# The seconds for which each line of forms.R was the innermost of that file.
forms <- readLines(file.path(cases, "forms.R"))
hot_forms <- grep("# hot$", forms)

lines_by_rprof <- function(jit) {
  path <- file.path(new_folder(), "Rprof.out")
  code <- "Rprof('%s', interval = 0.01, line.profiling = TRUE)
    source('forms.R', keep.source = TRUE)"
  output_of(c("Rscript", "-e", sprintf(code, path)), env = c(R_ENABLE_JIT = jit))
  samples <- grep("^(1#\\d+ )?.*\"spin\" 1#", readLines(path), value = TRUE)
  as.integer(sub(".*?\"spin\" 1#(\\d+) .*", "\\1", samples, perl = TRUE))
}

lines_by_mixprof <- function(run) {
  rows <- report(run, "--by", "line", "--focus", "^spin$", "--mine", "--hide", "^(spin|cpu)$")$rows
  rows <- rows[rows$file %in% "forms.R", ]
  vapply(seq_along(forms), function(line) sum(rows$self[rows$line == line]), 0)
}

for (jit in c("3", "0")) {
  test_that(paste("each syntactic form has its own line, and the one that Rprof gives; JIT", jit), {
    by_rprof <- table(lines_by_rprof(jit))
    by_rprof <- intersect(as.integer(names(by_rprof)[by_rprof >= 3]), hot_forms)
    expect_gt(length(by_rprof), length(hot_forms) * 0.75)
    for (arguments in list("forms.R", c("-e", "source('forms.R')"))) {
      seconds <- lines_by_mixprof(record(arguments, env = c(R_ENABLE_JIT = jit)))
      # Each of a line's three stretches may lose a tick.
      found <- which(seconds >= 0.09 - 3 * tick)
      expect_equal(setdiff(by_rprof, found), integer())
      expect_equal(which(seconds > tick), hot_forms)
    }
  })
}

test_that("the first screen and annotate lead with the hot line of a sourced file", {
  steps <- write_file("steps.R", c("a <- 1", "for (i in 1:1e7) a <- a + sqrt(i)", "b <- 1"))
  run <- record(write_file("main.R", sprintf("source('%s')", steps)))
  expect_equal(as.list(summary_of(run)$lines[1, c("file", "line")]),
               list(file = "steps.R", line = 2))
  expect_match(mixprof("annotate", run$path)$stdout, "a <- a + sqrt(i)", fixed = TRUE)
})

test_that("a function that is sent to a worker keeps the script's lines", {
  run <- record(write_file("sends.R", c(
    "cluster <- parallel::makeCluster(1)", "work <- function() {", "  for (i in 1:1e7) sqrt(i)",
    "}", "invisible(parallel::clusterCall(cluster, work))", "parallel::stopCluster(cluster)"
  )))
  hottest <- report(run, "--by", "line", "--focus", "^work$|anonymous")$rows[1, ]
  expect_equal(list(hottest$file, hottest$line), list("sends.R", 3))
})

test_that("an imported Rprof file gives the line of a method that R has wrapped", {
  path <- file.path(new_folder(), "Rprof.out")
  code <- "Rprof('%s', interval = 0.01, line.profiling = TRUE)
    source('%s/forms.R', keep.source = TRUE)"
  output_of(c("Rscript", "-e", sprintf(code, path, cases)))
  rows <- report(list(path = path), "--by", "line", "--focus", "^fit$")$rows
  expect_true((grep("setMethod", forms) + 1) %in% rows$line[rows$name == "fit"])
})

test_that("a top-level loop's allocations are on their own line", {
  run <- record("--memory", write_file("loop.R", c("for (i in 1:200) {", "  j <- i",
                                                   "  x <- numeric(1e5)", "}")))
  expect_equal(summary_of(run, "--metric", "alloc")$lines$line[1], 3)
})

test_that("compiling a top-level loop is R's compiler's time, and not work", {
  run <- record(write_file("long.R", c("for (i in 1) {", rep("  x <- sqrt(i) + 1", 500), "}")))
  expect_gt(time_in(stacks(run), "<JIT>"), 2 * tick)
  expect_false(any(c("tryCompile", "original") %in% report(run)$rows$name))
})
