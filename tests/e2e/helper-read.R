# Reading profiles, and the bounds that their figures must keep.

report <- function(run, ...) {
  jsonlite::fromJSON(output_of(c(mixprof_path, "report", run$path, "--format", "json", ...)))
}

row_of <- function(report, name, kind = NULL) {
  rows <- report$rows
  rows <- rows[rows$name == name & (if (is.null(kind)) TRUE else rows$kind == kind), ]
  if (nrow(rows) != 1) stop(nrow(rows), " rows for ", name, " in: ", toString(report$rows$name))
  rows
}

query <- function(run, sql) {
  json <- output_of(c("sqlite3", "-json", "-cmd", ".timeout 5000", run$path, sql))
  if (nzchar(json)) jsonlite::fromJSON(json) else data.frame()
}

stacks <- function(run, ...) {
  lines <- lines_of(output_of(c(mixprof_path, "export", run$path, "--format", "folded", ...)))
  list(frames = strsplit(sub(" \\d+$", "", lines), ";", fixed = TRUE),
       seconds = as.numeric(sub(".* ", "", lines)) / 1e6)
}

# Whether each of `path` is an ancestor of the next.
passes_through <- function(frames, path) {
  for (name in path) {
    at <- match(name, frames)
    if (is.na(at)) return(FALSE)
    frames <- frames[-seq_len(at)]
  }
  TRUE
}

# The time in the stacks that pass through a path, given as "a > b".
time_in <- function(stacks, path) {
  path <- strsplit(path, " > ", fixed = TRUE)[[1]]
  sum(stacks$seconds[vapply(stacks$frames, passes_through, TRUE, path)])
}

# The slowest tick that Linux has.
tick <- 0.01

# A clock that counts CPU time is off by at most one period at each end of an unbroken stretch. With
# perf events, the ticks that find a thread in the kernel add a random error: spin() and BURN are
# there under 3% of the time, which makes a deviation of sqrt(0.03 * seconds * tick).
expect_seconds <- function(actual, seconds, stretches = 1) {
  testthat::expect_lt(abs(actual - seconds), 2 * tick * stretches + 5 * sqrt(0.03 * seconds * tick),
                      label = sprintf("the gap between %.3f and %.3f s", actual, seconds))
}

# Five standard deviations of a binomial share: a false alarm in under one run in a million.
expect_share <- function(actual, share, samples) {
  testthat::expect_lt(abs(actual - share), 5 * sqrt(share * (1 - share) / samples),
                      label = sprintf("the gap between shares %.3f and %.3f", actual, share))
}

expect_complete <- function(run, ...) {
  testthat::expect_gte(report(run, ...)$complete, 0.995)
}

# A refusal is one line, with nothing on standard output.
expect_refusal <- function(result, status, pattern) {
  testthat::expect_equal(result$status, status)
  testthat::expect_match(result$stderr, paste0("^mixprof: [^\n]*", pattern, "[^\n]*\n$"))
  testthat::expect_equal(result$stdout, "")
}

# The total of one function under a metric, which is 0 if it has no row.
amount_in <- function(run, name, metric, ...) {
  report(run, "--metric", metric, "--focus", paste0("^", name, "$"), ...)$total
}

summary_of <- function(run, ...) {
  jsonlite::fromJSON(output_of(c(mixprof_path, "summary", run$path, "--format", "json", ...)))
}
