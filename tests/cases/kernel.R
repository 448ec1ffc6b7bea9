# Right: half the time in in_user and half in in_kernel, which take sub-millisecond turns.
source("helpers.R")
dyn.load(compile("kernel.c"))
cat(.Call("alternate"), sep = "\n")
