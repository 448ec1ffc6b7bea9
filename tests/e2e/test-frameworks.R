test_that("RcppParallel's pool works under each R call that uses it", {
  code <- write_file("pool.cpp", c(
    "// [[Rcpp::depends(RcppParallel)]]",
    "#include <Rcpp.h>", "#include <RcppParallel.h>",
    sprintf("#include \"%s/burn.h\"", cases),
    "struct Job : RcppParallel::Worker {",
    "  void operator()(size_t from, size_t to) { BURN(0.02 * (to - from)); }",
    "};",
    "// [[Rcpp::export]]",
    "void spread(int n) { Job job; RcppParallel::parallelFor(0, n, job); }"
  ))
  run <- record("-e", sprintf("Rcpp::sourceCpp('%s'); a <- function() spread(20); a()", code),
                "-e", "b <- function() spread(40); b()", env = c(RCPP_PARALLEL_NUM_THREADS = "2"))
  found <- stacks(run)
  expect_seconds(time_in(found, "a > spread > Job::operator()"), 0.4, stretches = 2)
  expect_seconds(time_in(found, "b > spread > Job::operator()"), 0.8, stretches = 2)
  expect_gt(time_in(found, "b > <worker> > Job::operator()"), 0)
})

test_that("the R processes of future and callr are in the profile", {
  run <- record(write_file("frameworks.R", c(
    "source('helpers.R')",
    "future::plan(future::cluster, workers = 1)",
    "in_future <- function() spin(0.3)",
    "x <- future::value(future::future(in_future()))",
    "x <- callr::r(function() { source('helpers.R'); in_callr <- function() spin(); in_callr() })"
  )))
  expect_seconds(time_in(stacks(run), "in_future > spin"), 0.3)
  expect_seconds(time_in(stacks(run), "in_callr > spin"), 0.3)
})

test_that("R CMD check is profiled down to a package's testthat tests", {
  folder <- file.path(new_folder(), "tiny")
  dir.create(file.path(folder, "R"), recursive = TRUE)
  dir.create(file.path(folder, "tests"))
  write_file("DESCRIPTION", c("Package: tiny", "Version: 1.0", "Title: Tiny", "Author: A",
                              "Maintainer: A <a@example.org>", "Description: For a test.",
                              "License: GPL-3", "Suggests: testthat"), folder)
  write_file("NAMESPACE", character(), folder)
  file.copy(file.path(cases, "helpers.R"), file.path(folder, "R"))
  write_file("tests/t.R", "testthat::test_that('it', testthat::expect_null(tiny:::spin()))", folder)
  dir.create(file.path(folder, "../src/contrib"), recursive = TRUE)
  write_file("../src/contrib/PACKAGES", character(), folder)
  offline <- write_file("Rprofile", sprintf("options(repos = 'file://%s')", dirname(folder)))
  run <- record("--", "R", "CMD", "check", "--no-manual", "--no-codoc", "--no-examples", "tiny",
                wd = dirname(folder), env = c(R_PROFILE_USER = offline))
  expect_seconds(time_in(stacks(run), "testthat::test_that > tiny::spin"), 0.3)
})
