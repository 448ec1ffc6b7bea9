# Each function named with_* has the fault that one finding names, and each without_* is its cure.
source("helpers.R")
Rcpp::sourceCpp("findings.cpp")
keep_on <- compiler::cmpfun(function(step) {
  until <- sum(proc.time()[1:2]) + 0.4
  while (sum(proc.time()[1:2]) < until) step()
})
doubles <- runif(1e6)
integers <- sample(1e6)
order <- sample(1000, 1e5, replace = TRUE) - 1L
changed <- function(x) {
  x[1] <- 0
  x[2]
}

with_churn()
without_churn()
with_temporaries()
without_temporaries()
with_checks(doubles, order)
without_checks(doubles, order)
with_callbacks(function(i) sum(seq_len(i %% 10)))
without_callbacks(function(i) choose(i %% 10 + 1, 2), order)

with_copies <- function() keep_on(function() changed(doubles))
without_copies <- function() keep_on(function() for (i in 1:10000) doubles[1] <<- 0)
with_coercion <- function() keep_on(function() first_of(integers))
without_coercion <- function() keep_on(function() for (i in 1:100) first_of(doubles))
with_garbage <- function() keep_on(gc)
without_anything <- function() spin(0.4)
with_copies()
without_copies()
with_coercion()
without_coercion()
with_garbage()
without_anything()
