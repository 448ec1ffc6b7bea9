packages <- "RcppEigen"

job <- function() {
  x <- matrix(rnorm(6e6), 20000)
  lapply(0:4, function(method) RcppEigen::fastLmPure(x, rowSums(x), method)$coefficients)
}
