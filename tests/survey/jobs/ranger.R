packages <- "ranger"

job <- function() {
  x <- matrix(rnorm(2e5), ncol = 20, dimnames = list(NULL, letters[1:20]))
  forest <- ranger::ranger(x = x, y = x[, 1] * x[, 2], num.trees = 100, num.threads = 2, seed = 1)
  predict(forest, x)$predictions
}
