packages <- "Amelia"

job <- function() {
  x <- matrix(rnorm(9000), 3000) %*% matrix(rnorm(90), 3) + rnorm(90000)
  x[runif(90000) < 0.15] <- NA
  Amelia::amelia(as.data.frame(x), m = 6, p2s = 0)$imputations[[6]]
}
