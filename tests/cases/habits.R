# Each function has one bad habit with memory, and the first argument says which runs.
Rcpp::sourceCpp("habits.cpp", cacheDir = Sys.getenv("CASE_CACHE", tempdir()))
grow <- function() {
  found <- numeric()
  for (i in 1:8000) found <- c(found, i)
}
coerce <- function() {
  counts <- rep(1L, 1e6)
  for (i in 1:20) first_of(counts)
}
churn <- function() temporaries(1e6)
tidy <- function() for (i in 1:100) sum(runif(1e5))
invisible(match.fun(commandArgs(trailingOnly = TRUE))())
