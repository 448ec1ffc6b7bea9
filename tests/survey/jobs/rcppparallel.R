packages <- "parallelDist"

job <- function() {
  x <- matrix(rnorm(15000), 150)
  c(sum(parallelDist::parDist(x, "dtw", threads = 2)),
    sum(parallelDist::parDist(matrix(rnorm(6e5), 4000), "canberra", threads = 2)))
}
