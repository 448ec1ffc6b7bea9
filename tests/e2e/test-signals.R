expect_same_output <- function(source) {
  program <- tempfile()
  output_of(c("cc", "-O1", "-pthread", "-o", program, source))
  testthat::expect_equal(record("-q", "--", program)$stdout, output_of(program))
}

test_that("a program that blocks all signals never gets mixprof's, however it waits", {
  expect_same_output("blocked.c")
})

test_that("a signal's action is never read half written", {
  expect_same_output("switching.c")
})
