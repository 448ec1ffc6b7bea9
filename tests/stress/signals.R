# Usage: Rscript signals.R ROUTINE. All must still work after the routine.
source("../stress/setup.R")
print(work())
print(.Call(commandArgs(TRUE)))
print(work())
dyn.load(built("first"))
print(c(.Call("first", 1), .Call("short_threads", 8)))
print(system("echo child", intern = TRUE))
# With SIGCHLD blocked, R would wait 10 s for its forks as it exits.
if (commandArgs(TRUE) != "block_signals") print(unlist(parallel::mclapply(1:2, sqrt, mc.cores = 2)))
