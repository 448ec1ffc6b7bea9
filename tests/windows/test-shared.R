# The end-to-end tests of what is the same on every system.

for (file in c("test-r-stacks.R", "test-r-names.R", "test-r-lines.R")) {
  local({
    # These record memory.
    test_that <- function(description, code) {
      if (grepl("allocations", description)) return()
      eval.parent(substitute(testthat::test_that(description, code)))
    }
    source(project_path(file.path("tests/e2e", file)), local = TRUE, encoding = "UTF-8")
  })
}
