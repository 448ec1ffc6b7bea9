# See allocators.cpp. Each R function makes vectors of one type.
source("helpers.R")
dyn.load(compile("allocators.cpp", "-pthread"))
small_integers <- compiler::cmpfun(function() for (i in 1:10000) vector("integer", 8L))
large_doubles <- compiler::cmpfun(function() for (i in 1:10) vector("double", 1e5))
work <- function() {
  .Call("every_way")
  small_integers()
  large_doubles()
  parallel::mccollect(parallel::mcparallel(.C("in_fork")))
}
if (!exists("only_defines")) invisible(work())
