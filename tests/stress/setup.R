# The start of every trial.
set.seed(as.integer(Sys.getenv("STRESS_SEED")))
scaled <- function(count) ceiling(count * as.numeric(Sys.getenv("STRESS_SCALE")))
built <- function(name) file.path(Sys.getenv("STRESS_LIBRARY"), paste0(name, ".so"))
dyn.load(built("hazards"))
work <- function(n = 2e5) sum(sort(vapply(runif(n), function(x) x^2, 0)))
