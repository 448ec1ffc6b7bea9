# Right: 10% of `mixed` in in_r, 30% in in_cpp and 60% in in_fortran. It prints the seconds that
# the kernel counted for each.
source("helpers.R")
dyn.load(compile(c("shares.cpp", "shares_fortran.f90")))
now <- function() .Call("cpu_seconds")
in_r <- function(seconds) {
  until <- now() + seconds
  while (now() < until) for (i in 1:2000) i * i
}
mixed <- function() {
  spent <- 0
  for (unit in runif(100, 0.001, 0.003)) {
    times <- now()
    in_r(unit)
    times[2] <- now()
    .Call("call_cpp", 3 * unit)
    times[3] <- now()
    .Fortran("in_fortran", 6 * unit)
    spent <- spent + diff(c(times, now()))
  }
  spent
}
in_r <- compiler::cmpfun(in_r)
mixed <- compiler::cmpfun(mixed)
set.seed(1)
cat(mixed(), sep = "\n")
