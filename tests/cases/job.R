# Right: a job with every kind of track. Regions hold its steps: threads, forks, waiting, garbage
# and recursion.
source("helpers.R")
dyn.load(compile("threads.cpp", "-pthread"))
load_c(c("#include <mixprof.h>",
         "SEXP begin(SEXP name) { MIXPROF_REGION_BEGIN(CHAR(Rf_asChar(name))); return name; }",
         "SEXP end(void) { MIXPROF_REGION_END(); return R_NilValue; }"),
       paste0("-I", normalizePath("../../inst/include")))
step <- function(name, expr) {
  .Call("begin", name)
  on.exit(.Call("end"))
  invisible(expr)
}

crunch <- function() .Call("run_threads")
in_fork <- function(i) spin(0.15 * i)
nap <- function() Sys.sleep(0.3)
litter <- function() for (i in 1:12) lapply(1:50000, function(j) c(i, j))
descend <- function(n) if (n > 0) descend(n - 1) else spin(0.2)

step("parallel", {
  step("threads", crunch())
  step("forks", parallel::mclapply(1:2, in_fork, mc.cores = 2))
})
nap()
step("it's (serial)", {
  litter()
  descend(5)
})
