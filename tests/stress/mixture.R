# A little of everything: R, threads, forks, another R, and every descriptor in use.
source("../stress/setup.R")
print(c(work(), .Call("short_threads", 8), unlist(parallel::mclapply(1:2, sqrt, mc.cores = 2))))
print(system2(file.path(R.home("bin"), "Rscript"), "../stress/launch.R", stdout = TRUE))
print(.Call("with_no_descriptor_left"))
