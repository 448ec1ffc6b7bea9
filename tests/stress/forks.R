# Many forks, and forks of a large process.
source("../stress/setup.R")
fork_some <- function(count) {
  parallel::mclapply(seq_len(count), function(i) sum(sqrt(seq_len(1e5 + i))),
                     mc.preschedule = FALSE, mc.cores = 2)
}
print(sum(unlist(fork_some(scaled(500)))))
large <- rep(1, scaled(4 * 2^30 / 8))
print(c(unlist(fork_some(10)), sum(large), work()))
