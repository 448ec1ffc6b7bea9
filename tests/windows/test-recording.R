test_that("neighbours.R's hot line is first, though nobody has asked for -g", {
  run <- record(file.path(workloads, "neighbours.R"), "5000")
  hot <- grep("HOT", readLines(file.path(workloads, "neighbours.cpp")))
  first <- summary_of(run)$lines[1, ]
  expect_equal(first$file, "neighbours.cpp")
  expect_true(first$line %in% hot)
  expect_match(first$text, "HOT")
  expect_complete(run)
})

# They take 1.2, 3.6 and 7.2 s, each in one stretch, which is off by a few looks at most.
test_that("planted shares of R, C++ and Fortran are measured within 5 points", {
  run <- record(write_file("planted.R", c(
    "source('helpers.R')",
    "dyn.load(compile(c('shares.cpp', 'shares_fortran.f90')))",
    "in_r <- function() spin(0.4)",
    "mixed <- function() { in_r(); .Call('call_cpp', 1.2); .Fortran('in_fortran', 7.2) }",
    "invisible(mixed())"
  )))
  rows <- report(run, "--focus", "^mixed$")
  shares <- vapply(c("in_r", "known::in_cpp", "in_fortran"), function(x) row_of(rows, x)$total, 0)
  expect_lt(max(abs(shares / rows$total - c(0.1, 0.3, 0.6))), 0.05)
  expect_complete(run)
})

test_that("threads lie under the call that made them, and OpenMP's under its loop", {
  expect_seconds(time_in(stacks(record("threads.R")), "crunch"), 1, stretches = 4)
  expect_seconds(time_in(stacks(record("openmp.R")), "launch"), 0.6, stretches = 2)
})

test_that("a cluster's workers are in the profile", {
  run <- record(write_file("cluster.R", c(
    "source('helpers.R')", "in_worker <- function() spin(0.2)",
    "cluster <- parallel::makeCluster(1)",
    "parallel::clusterExport(cluster, c('spin', 'in_worker'))",
    "invisible(parallel::clusterEvalQ(cluster, in_worker()))",
    "cat(parallel::clusterCall(cluster, length, rep(list(mtcars), 1000))[[1]])",
    "parallel::stopCluster(cluster)"
  )))
  expect_equal(run$stdout, "1000")
  expect_seconds(time_in(stacks(run), "in_worker"), 0.2)
})

test_that("a sleep and a read from a pipe are waiting, and not CPU time", {
  sleeper <- write_file("sleeper.R", "Sys.sleep(1); cat('up\\n')")
  run <- record(write_file("waits.R", c(
    "source('helpers.R')", "nap <- function() Sys.sleep(1)",
    sprintf("listen <- function() readLines(pipe(paste('Rscript', shQuote(%s))))",
            deparse(sleeper)),
    "compute <- function() spin(0.2)", "nap()", "x <- listen()", "compute()"
  )))
  wall <- stacks(run, "--metric", "wall")
  cpu <- stacks(run)
  for (name in c("nap", "listen")) {
    expect_gt(time_in(wall, paste(name, "> <waiting>")), 1 - 4 * look)
    expect_lt(time_in(cpu, name), 0.3)
  }
  expect_seconds(time_in(cpu, "compute"), 0.2)
})

test_that("regions of C++ and of R are counted under run, in every thread", {
  include <- system.file("include", package = "mixprof")
  run <- record(write_file("regions.R", c(
    "source('helpers.R')",
    sprintf("dyn.load(compile('regions.cpp', '-fopenmp -I\"%s\"'))", include),
    "invisible(.Call('marked_work'))", "mixprof::with_region('in R', spin(0.2))"
  )))
  rows <- report(run, "--by", "region")
  calls <- vapply(c("whole", "tiny", "each thread", "in R"), function(x) row_of(rows, x)$calls, 0)
  expect_equal(unname(calls), c(1, 100000, 2, 1))
  expect_seconds(row_of(rows, "each thread")$total, 0.4, stretches = 2)
  expect_seconds(row_of(rows, "in R")$total, 0.2)
})

test_that("C code starts and stops a recording", {
  path <- file.path(new_folder(), "own.mixprof")
  printed <- output_of(c("Rscript", write_file("own.R", c(
    "source('helpers.R')",
    sprintf("dyn.load(compile('regions.cpp', '-fopenmp -I\"%s\"'))",
            system.file("include", package = "mixprof")),
    sprintf("cat(.Call('self_profiled', %s))", deparse(path))
  ))))
  expect_equal(printed, "110")
  expect_gt(time_in(stacks(list(path = path)), "self_profiled"), 0.3)
})

test_that("a stripped library has its registered names, and no neighbour's", {
  folder <- new_folder()
  file.copy(file.path(cases, "burn.h"), folder)
  write_file("bare.c", folder = folder, c(
    '#include "burn.h"', "#include <R_ext/Rdynload.h>",
    "void neighbour(void) {}",
    "static __attribute__((noinline)) void nameless(void) { BURN(0.3); }",
    "static SEXP hidden(void) { nameless(); return R_NilValue; }",
    'static const R_CallMethodDef calls[] = {{"registered", (DL_FUNC)hidden, 0}, {0}};',
    "void R_init_bare(DllInfo *dll) { R_registerRoutines(dll, 0, calls, 0, 0); }"
  ))
  output_of(c("Rcmd", "SHLIB", "bare.c"), folder, env = c(PKG_LIBS = "-pthread"))
  run <- record("-e", "dyn.load('bare.dll'); invisible(.Call('registered'))", wd = folder)
  rows <- report(run)$rows
  own <- rows[rows$library %in% "bare.dll" & rows$total > 0.1, ]
  expect_setequal(sub("0x.*", "", own$name), c("registered", "bare.dll+"))
})

test_that("what is built during mixprof() has its lines, and the variables are put back", {
  printed <- output_of(c("Rscript", write_file("inside.R", c(
    "source('helpers.R')", "before <- Sys.getenv()",
    "p <- mixprof::mixprof({ dyn.load(compile('shares.cpp')); .Call('call_cpp', 0.5) })",
    "rows <- subset(as.data.frame(p, by = 'line'), name == 'known::in_cpp')",
    "cat(rows$file[1], rows$line[1], identical(Sys.getenv(), before))"
  ))))
  expect_equal(printed, "shares.cpp 7 TRUE")
})

test_that("an R that quits while it is recording has saved its profile", {
  result <- execute(c("Rscript", write_file("quit.R", c(
    "source('helpers.R')", "mixprof::mixprof({ spin(0.3); quit(status = 3) }, rate = 1e4)"
  ))))
  expect_equal(result$status, 3)
  path <- sub(".*the profile is in (.*)\n", "\\1", result$stderr)
  expect_seconds(time_in(stacks(list(path = path)), "spin"), 0.3)
  unlink(dirname(path), recursive = TRUE)
})

test_that("memory and counts are refused in one sentence", {
  expect_refusal(mixprof("run", "--memory", "-e", "1"), 125, "memory cannot be recorded on Windows")
  expect_refusal(mixprof("run", "--count", "stats", "-e", "1"), 125, "cannot be counted on Windows")
})
