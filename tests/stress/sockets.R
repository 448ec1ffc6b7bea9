# Large transfers. R's writes to a socket fail if a signal interrupts them.
source("../stress/setup.R")
cluster <- parallel::makeCluster(2)
for (i in seq_len(scaled(20))) {
  print(unlist(parallel::clusterCall(cluster, length, rep(list(mtcars), 10000))))
  print(vapply(parallel::clusterCall(cluster, rev, runif(3e6)), sum, 0))
}
parallel::stopCluster(cluster)
