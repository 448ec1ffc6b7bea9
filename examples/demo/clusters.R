# k-means with one step in C++ and one in R. Which is the slow one?
library(Rcpp)

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
sourceCpp(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), "clusters.cpp"))

move_centres <- function(points, cluster) {
  rowsum(points, cluster) / tabulate(cluster)
}

fit_clusters <- function(points, k, steps) {
  centres <- points[seq_len(k), ]
  for (step in seq_len(steps)) {
    cluster <- assign_points(points, centres)
    centres <- move_centres(points, cluster)
  }
  cluster
}

set.seed(1)
points <- matrix(rnorm(20000 * 16), ncol = 16)
cluster <- fit_clusters(points, k = 20, steps = 40)
cat("The largest cluster has", max(tabulate(cluster)), "points.\n")
