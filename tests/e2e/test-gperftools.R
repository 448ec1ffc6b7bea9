build <- function(flags) {
  program <- tempfile()
  output_of(c("sh", "-c", paste("cc -O1 -g $(R CMD config --cppflags) profiler_api.c -pthread -o",
                                program, flags)))
  program
}

program <- build(paste(config("cflags"), config("libs")))

use <- function(name, ..., command = program, status = 0) {
  folder <- new_folder()
  result <- execute(c(command, name), folder, c(...))
  testthat::expect_equal(result$status, status)
  c(result, folder = folder)
}

seconds_in <- function(run, file, name, ...) time_in(stacks(in_folder(run$folder, file), ...), name)

expect_stretch <- function(run) {
  said <- lines_of(run$stdout)
  testthat::expect_equal(said[-5], c("0 0 0 0 ''", "0", "1", "0", "0 0 0 0 ''"))
  testthat::expect_match(said[5], "^1 1 1 \\d+ 'stretch.prof'$")
  expect_seconds(as.numeric(strsplit(said[5], " ")[[1]][4]) / 100, 0.3)
  expect_seconds(seconds_in(run, "flushed.prof", "inside"), 0.3)
  expect_seconds(seconds_in(run, "stopped.mixprof", "inside"), 0.6, 2)
  testthat::expect_equal(seconds_in(run, "stopped.mixprof", "outside"), 0)
  testthat::expect_false(file.exists(file.path(run$folder, "second.prof")))
}

test_that("a stretch is saved by the time ProfilerStop returns, and google-pprof reads it", {
  run <- use("stretch")
  expect_stretch(run)
  theirs <- google_pprof(program, in_folder(run$folder, "stretch.prof"))
  expect_match(run$stderr, sprintf("^PROFILE: interrupts/evictions/bytes = %d/", theirs$total))
  expect_seconds(theirs$cum[["inside"]] / 100, 0.6, 2)
})

test_that("a program that was linked against the real library runs on this one", {
  real <- build("-lprofiler")
  expect_stretch(use("stretch", LD_PRELOAD = config("preload"), command = real))
  expect_stretch(use("stretch", LD_LIBRARY_PATH = dirname(config("preload")), command = real))
  exports <- function(library) {
    grep("^Profil", sub(".* ", "", lines_of(output_of(c("nm", "-D", "--defined-only", library)))),
         value = TRUE)
  }
  theirs <- exports(trimws(output_of(c("cc", "-print-file-name=libprofiler.so"))))
  header <- paste(readLines("/usr/include/gperftools/profiler.h"), collapse = " ")
  declared <- Filter(function(name) grepl(paste0(name, "("), header, fixed = TRUE), theirs)
  expect_gte(length(declared), 9)
  expect_equal(setdiff(declared, exports(config("preload"))), character())
})

test_that("a filter, another thread's start and the stack trace work", {
  run <- use("filter")
  expect_seconds(seconds_in(run, "filter.prof", "inside"), 0.3)
  expect_equal(seconds_in(run, "filter.prof", "outside"), 0)
  run <- use("thread")
  expect_seconds(seconds_in(run, "thread.prof.mixprof", "start_and_work > inside"), 0.3)
  expect_seconds(seconds_in(run, "thread.prof.mixprof", "outside"), 0.1)
  expect_equal(use("trace")$stdout, "2 1\n")
})

test_that("the variables set the frequency, real time and a signal", {
  run <- use("whole", CPUPROFILE = "p", CPUPROFILE_FREQUENCY = "500")
  theirs <- google_pprof(program, in_folder(run$folder, "p"))
  expect_seconds(theirs$cum[["inside"]] / 500, 0.3)
  expect_false("doze" %in% names(theirs$cum) && theirs$cum[["doze"]] > 5)

  run <- use("whole", CPUPROFILE = "p", CPUPROFILE_REALTIME = "1")
  expect_equal(run$stdout, "slept 0\n")
  expect_gt(google_pprof(program, in_folder(run$folder, "p"))$cum[["doze"]], 25)

  run <- use("toggle", CPUPROFILE = "p", CPUPROFILESIGNAL = "12")
  expect_setequal(list.files(run$folder), c("p.0", "p.1", "p.0.mixprof", "p.1.mixprof"))
  expect_seconds(seconds_in(run, "p.1", "inside"), 0.3)
  expect_equal(seconds_in(run, "p.1", "outside"), 0)

  expect_match(use("whole", CPUPROFILE = "no/such/p")$stderr, "cannot write .*No such file")
  expect_equal(list.files(use("whole")$folder), character())
})

test_that("a killed program has its files too", {
  run <- use("die", CPUPROFILE = "p", status = -9)
  wait_until(function() file.exists(file.path(run$folder, "p.mixprof")))
  expect_seconds(seconds_in(run, "p.mixprof", "inside"), 0.3)
})

test_that("a stretch can lie inside mixprof run's recording", {
  folder <- new_folder()
  run <- c(record("-q", "--", program, "stretch", wd = folder), folder = folder)
  expect_stretch(run)
  expect_seconds(time_in(stacks(run), "outside"), 0.2, 2)
})

flags <- c(PKG_CPPFLAGS = paste(config("cflags"), paste0("-I", cases)), PKG_LIBS = config("libs"))

test_that("-lprofiler in a package profiles from its loading on", {
  source <- file.path(new_folder(), "linked")
  dir.create(file.path(source, "src"), recursive = TRUE)
  write_file("DESCRIPTION", c("Package: linked", "Version: 1.0"), source)
  write_file("NAMESPACE", "useDynLib(linked)", source)
  write_file("src/Makevars", paste(names(flags), "=", flags), source)
  write_file("src/work.c", c('#include "burn.h"',
                             "SEXP work(void) { BURN(0.3); return R_NilValue; }"), source)
  folder <- new_folder()
  output_of(c("R", "CMD", "INSTALL", "-l", folder, source))
  code <- "library(linked); outer <- function() .Call('work'); x <- outer()"
  run <- execute(c("Rscript", "-e", code), folder, c(R_LIBS = folder, CPUPROFILE = "p"))
  expect_match(run$stderr, "^PROFILE: ")
  expect_seconds(time_in(stacks(in_folder(folder, "p.mixprof")), "outer > .Call > work"), 0.3)
  expect_seconds(google_pprof(r_program(), in_folder(folder, "p"))$cum[["work"]] / 100, 0.3)
})

test_that("sourceCpp's ProfilerStart needs no ProfilerStop, and combines with the other ways", {
  folder <- new_folder()
  write_file("hot.cpp", c(
    "#include <Rcpp.h>", "#include <gperftools/profiler.h>", '#include "burn.h"',
    "// [[Rcpp::export]]",
    'int hot() { ProfilerStart("own.log"); BURN(0.3); return 1; ProfilerStop(); }'
  ), folder)
  code <- "Rcpp::sourceCpp('hot.cpp', cacheDir = 'cache'); outer <- function() hot(); outer()"
  ways <- list(NULL, c(CPUPROFILE = "all.log"),
               c(CPUPROFILE = "all.log", LD_PRELOAD = config("preload")))
  for (way in ways) {
    unlink(Sys.glob(file.path(folder, "*.log*")))
    run <- execute(c("Rscript", "-e", code), folder, c(flags, way))
    expect_equal(run$stdout, "[1] 1\n")
    names <- c("own.log", if (!is.null(way)) "all.log")
    expect_setequal(list.files(folder, "log"), c(names, paste0(names, ".mixprof")))
    for (name in paste0(names, ".mixprof")) {
      expect_seconds(time_in(stacks(in_folder(folder, name)), "outer > .Call > hot"), 0.3)
    }
  }
  listing <- mixprof("pprof", "--list=^hot$", "/usr/bin/R", "own.log", wd = folder)$stdout
  expect_match(listing, "\n +\\d+ +\\d+ +5: int hot\\(\\)")
})

test_that("the real gperftools' profile of amelia has its total, and no wrong name", {
  folder <- new_folder()
  file <- in_folder(folder, "real.prof")
  # It must be loaded into R alone: its signal kills the scripts that start R.
  script <- write_file("start.sh", sprintf(paste(
    "CPUPROFILE=%s CPUPROFILE_FREQUENCY=250 LD_PRELOAD=libprofiler.so.0",
    "exec $R_HOME/bin/exec/R --no-echo --file=amelia.R"
  ), file$path))
  output_of(c("R", "CMD", "sh", script), workloads)
  theirs <- google_pprof(r_program(), file)
  ours <- pprof_table(output_of(c(mixprof_path, "pprof", "--text", "/usr/bin/R", file$path)))
  expect_gt(theirs$total, 100)
  expect_equal(ours$total, theirs$total)
  expect_equal(ours$cum[["sweep"]], theirs$cum[["sweep"]])
  converted <- in_folder(folder, "converted.mixprof")
  output_of(c(mixprof_path, "merge", file$path, "-o", converted$path))
  expect_equal(wrong_names(converted, registered_routines())$full_name, character())

  bytes <- readBin(file$path, "raw", file.size(file$path))
  writeBin(c(bytes, bytes), twice <- tempfile())
  expect_equal(report(list(path = twice))$total, 2 * theirs$total / 250)
  writeBin(bytes[1:1000], cut <- tempfile())
  expect_refusal(mixprof("summary", cut), 1, "cut short at byte 1000")
})

test_that("a library that has been rebuilt since gives no names", {
  real <- build("-lprofiler")
  run <- use("whole", CPUPROFILE = "p", command = real)
  expect_gt(seconds_in(run, "p", "inside"), 0)
  Sys.setFileTime(real, Sys.time() + 60)
  expect_false("inside" %in% report(in_folder(run$folder, "p"))$rows$name)
})
