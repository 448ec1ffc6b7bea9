packages <- "glmnet"

job <- function() {
  x <- matrix(rnorm(2e6), 4000)
  y <- rbinom(4000, 1, plogis(x[, 1:20] %*% rnorm(20)))
  glmnet::cv.glmnet(x, y, family = "binomial", nfolds = 5)$cvm
}
