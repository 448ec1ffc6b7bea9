skip_on_os("windows")

# Runs lines of R in which a write past that many blocks fails, and returns what they print.
with_file_limit <- function(blocks, ...) {
  script <- tempfile(fileext = ".R")
  writeLines(c(sprintf(".libPaths(%s)", paste(deparse(.libPaths()), collapse = "")), ...), script)
  system(sprintf("trap '' XFSZ; ulimit -f %d; R_TESTS= %s %s 2>&1", blocks,
                 shQuote(file.path(R.home("bin"), "Rscript")), shQuote(script)), intern = TRUE)
}

saved <- tempfile(fileext = ".rds")
saveRDS(mixprof(spin(0.1)), saved)

test_that("a temporary copy that cannot be written is an error each time, and is not left", {
  printed <- with_file_limit(
    8, "library(mixprof)", sprintf("p <- readRDS('%s')", saved),
    "for (i in 1:2) writeLines(tryCatch(call_tree(p), condition = conditionMessage))",
    "writeLines(c(list.files(tempdir(), all.files = TRUE, no.. = TRUE), 'end'))"
  )
  expect_equal(sub(" /.*", "", printed), c("cannot write", "cannot write", "end"))
})

test_that("a command that cannot even write its message is still explained", {
  path <- write_profile(readRDS(saved), tempfile(fileext = ".mixprof"))
  printed <- with_file_limit(
    0, sprintf("writeLines(tryCatch(mixprof::read_profile('%s'), error = conditionMessage))", path)
  )
  expect_match(printed, "mixprof report ended with status 1 and left no message")
})
