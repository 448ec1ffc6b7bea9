# Each finding's remedy is carried out, and the finding must then be gone. What can be run is taken
# from the remedy's own text. test-findings.R has those that need a change to the code,
# test-memory.R those of memory, and test-r-names.R another BLAS.

remedy_for <- function(id, run, ...) {
  findings <- summary_of(run, ...)$findings
  testthat::expect_true(id %in% findings$id, label = id)
  findings$remedy[findings$id == id]
}

expect_cured <- function(id, run, ...) {
  json <- summary_of(run, ...)
  testthat::expect_gt(json$samples, 25)
  testthat::expect_false(id %in% json$findings$id, label = id)
}

found_in <- function(text, pattern) regmatches(text, gregexpr(pattern, text))[[1]]

settings_in <- function(remedy) {
  settings <- found_in(remedy, "[A-Z_]+=\\w+")
  setNames(sub(".*=", "", settings), sub("=.*", "", settings))
}

test_that("load_all()'s -O0", {
  folder <- make_package("dev")
  load <- "pkgload::load_all(quiet = TRUE); invisible(native())"
  steps <- found_in(remedy_for("unoptimised", record("-e", load, wd = folder)),
                    "(options|pkgbuild::\\w+)\\([^)]*\\)")
  expect_length(steps, 2)
  expect_cured("unoptimised", record("-e", paste(c(steps, load), collapse = "\n"), wd = folder),
               "--focus", "count_up")
})

test_that("a package without debug information", {
  folder <- make_package("fetched", "Repository: CRAN")
  repository <- new_folder()
  sources <- file.path(repository, "src", "contrib")
  dir.create(sources, recursive = TRUE)
  output_of(c("tar", "-czf", file.path(sources, "fetched_1.0.tar.gz"), "fetched"),
            wd = dirname(folder))
  tools::write_PACKAGES(sources)
  env <- install_package(folder)
  job <- function() record("-e", "fetched::native()", env = env)
  step <- found_in(remedy_for("no-debug-info", job()), "install.packages\\([^)]*\\)")
  output_of(c("Rscript", "-e", sprintf("options(repos = 'file://%s')", repository), "-e", step),
            env = env)
  after <- job()
  expect_cured("no-debug-info", after)
  expect_equal(report(after, "--by", "line", "--focus", "count_up")$rows$file[1], "code.c")
})

test_that("the garbage collector", {
  script <- write_file("litter.R", c(
    "kept <- lapply(1:3e5, function(i) c(i, i))",
    "litter <- function() for (i in 1:400) x <- numeric(1e6)", "litter()"
  ))
  before <- record(script)
  settings <- settings_in(remedy_for("garbage-collection", before, "--focus", "^litter$"))
  after <- record(script, env = settings)
  expect_lt(amount_in(after, "<GC>", "cpu"), amount_in(before, "<GC>", "cpu") / 2)
})

test_that("bounds checks, and a compiler that runs each time", {
  folder <- new_folder()
  job <- function(code) {
    path <- file.path(folder, "checks.cpp")
    if (!is.null(code)) writeLines(code, path)
    record("-e", sprintf("Rcpp::sourceCpp('%s', cacheDir = '%s')", path, folder),
           "-e", "x <- runif(1000); order <- sample(1000, 1e5, TRUE) - 1L",
           "-e", "in_rcpp(x, order); in_arma(diag(x), order)")
  }
  code <- readLines(file.path(cases, "checks.cpp"))
  before <- job(code)
  remedy_for("bounds-checks", before, "--focus", "^in_arma$")
  remedy <- remedy_for("bounds-checks", before, "--focus", "^in_rcpp$")
  expect_match(remedy, "x[i] for x(i)", fixed = TRUE)
  macros <- paste("#define", found_in(remedy, "[A-Z]+_NO_[A-Z_]+"))
  after <- job(c(macros, sub("x(i)", "x[i]", code, fixed = TRUE)))
  for (name in c("^in_rcpp$", "^in_arma$")) expect_cured("bounds-checks", after, "--focus", name)

  expect_match(remedy_for("compiling", after), "cacheDir")
  expect_cured("compiling", job(NULL))
})

test_that("spinning threads", {
  job <- function(env) record("openmp.R", env = env)
  before <- job(c(OMP_WAIT_POLICY = "active"))
  remedy <- remedy_for("spinning-threads", before, "--focus", "lopsided")
  expect_cured("spinning-threads", job(settings_in(remedy)), "--focus", "lopsided")
})
