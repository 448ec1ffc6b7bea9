# Right: 1 s of workers under `crunch`; and 0.4 s in `serve`, which works for no R call.
source("helpers.R")
dyn.load(compile("threads.cpp", "-pthread"))
crunch <- function() .Call("run_threads")
bystander <- function() spin(0.2)
invisible(crunch())
invisible(.Call("start_server"))
bystander()
invisible(.Call("stop_server"))
