# The program in format-N.mixprof, which was recorded after `R CMD SHLIB job.c` by
#
#     R_DEFAULT_PACKAGES=NULL mixprof run --memory --count job job.R
dyn.load("job.so")

fit <- function() .Call("solve")

# Copies 4 MB.
touch <- function(x) {
  x[1] <- 1
  x
}

code <- "function() for (i in 1:20000) sum(sqrt(1:200))"
assign("größe", compiler::cmpfun(eval(str2lang(code))))

invisible(fit())
zeros <- numeric(500000)
touched <- touch(zeros)
Sys.sleep(0.1)
do.call("größe", list())
