# Usage: transfers.R FILE. Sends 8 MB to a worker and back until FILE exists, and checks each copy.
cluster <- parallel::makeCluster(1)
x <- runif(1e6)
cat("ready\n")
rounds <- wrong <- 0
while (!file.exists(commandArgs(trailingOnly = TRUE))) {
  rounds <- rounds + 1
  wrong <- wrong + !identical(parallel::clusterCall(cluster, identity, x)[[1]], x)
}
parallel::stopCluster(cluster)
cat(rounds, wrong, "\n")
