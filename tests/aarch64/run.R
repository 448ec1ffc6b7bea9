# Usage: Rscript tests/aarch64/run.R PART [FILTER], through tests/aarch64/with-guest.
#
# Runs the tests that selection.R gives for that part. FILTER picks topics by a regular expression.
args <- c(commandArgs(trailingOnly = TRUE), "")
stopifnot(nzchar(Sys.getenv("MIXPROF_TEST_GUEST")), system2("id", "-u", stdout = TRUE) != "0")
Sys.setenv(MIXPROF_TEST_R_BIN = dirname(Sys.which("Rscript")))
source("tests/aarch64/selection.R")
chosen <- selection[[args[1]]]
chosen <- chosen[grepl(args[2], names(chosen))]

helpers <- new.env()
invisible(testthat::source_test_helpers("tests/e2e", helpers))

# Whether each test went wrong. A beginning that no test has counts as one that did.
run_topic <- function(topic, beginnings) {
  is_used <- logical(length(beginnings))
  scope <- new.env(parent = helpers)
  scope$test_that <- function(description, code) {
    matches <- startsWith(description, beginnings)
    is_used <<- is_used | matches
    if (any(matches)) eval.parent(substitute(testthat::test_that(description, code)))
  }
  file <- Sys.glob(sprintf("tests/%s/test-%s.R", c("aarch64", "e2e"), topic))
  stopifnot(length(file) == 1)
  outcome <- testthat::test_file(file, reporter = "silent", env = scope, load_helpers = FALSE)
  results <- as.data.frame(outcome)
  is_bad <- results$failed > 0 | results$error | results$skipped | results$warning > 0
  cat(sprintf("%-6s %4.0f s  %s: %s\n", ifelse(is_bad, "FAILED", "ok"), results$real, topic,
              results$test), sep = "")
  for (expectation in unlist(lapply(outcome, `[[`, "results"), recursive = FALSE)) {
    if (inherits(expectation, "expectation_success")) next
    cat(sprintf("  Line %s: %s\n", toString(expectation$srcref[1]), expectation$message))
  }
  cat(sprintf("FAILED: %s has no test that begins '%s'\n", topic, beginnings[!is_used]), sep = "")
  c(is_bad, rep(TRUE, sum(!is_used)))
}

bad <- unlist(Map(run_topic, names(chosen), chosen))
cat(sprintf("%d passed, %d failed\n", sum(!bad), sum(bad)))
quit(status = any(bad))
