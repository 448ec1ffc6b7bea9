test_that("methods, and functions called as FUN or through do.call, have their own names", {
  run <- record("function-names.R")
  found <- stacks(run)
  for (name in c("Counter$step", "Account$deposit", "area(numeric)", "by_lapply", "by_do_call")) {
    expect_seconds(time_in(found, paste(name, "> spin")), 0.2)
  }
  with_spin <- unlist(Filter(function(frames) "spin" %in% frames, found$frames))
  expect_false(any(grepl("^FUN$|<anonymous>", with_spin)))
})

test_that("code without source shows its calls as R deparses them", {
  calls <- c("a + b * -2.5", "x[[1L]]$name", "m[, 2]", "stats::median(x, na.rm = TRUE)",
             "x %in% c(\"a\", NA)", "(a - 1)^0.125", "!is.null(NULL)", "`odd name` && b",
             r"(sub("\"(.)\t", "\\1\n", x))")
  script <- write_file("calls.R", c(
    "source('helpers.R')", "slow <- function(...) spin(0.05)",
    sprintf("f <- compiler::cmpfun(function() { %s; NULL })",
            paste0("slow(", calls, ")", collapse = "; ")), "f()"
  ))
  rows <- report(record("--no-keep-source", script), "--by", "line")$rows
  expected <- vapply(calls, function(text) deparse(str2lang(paste0("slow(", text, ")"))), "")
  expect_setequal(rows$expression[rows$name == "f" & rows$total > 0.02], unname(expected))
})

test_that("the reference BLAS is named, and an optimised one is not", {
  run <- record("-e", "m <- matrix(runif(4e6), 2000); x <- m[1:600, ] %*% m; cat(extSoftVersion())")
  is_optimised <- grepl("openblas|mkl|blis|atlas", run$stdout)
  expect_equal(grepl("in the reference BLAS", unwrap(run$stderr)), !is_optimised)
})
