# Right: multiply > %*% > dgemm and invert > solve > dgesv. It prints the BLAS's path.
invisible(compiler::enableJIT(0))
for_a_while <- function(step) {
  until <- sum(proc.time()[1:2]) + 0.2
  while (sum(proc.time()[1:2]) < until) step()
}
m <- diag(150) + 1
multiply <- function() m %*% m
invert <- function() solve(m)
for_a_while(multiply)
for_a_while(invert)
cat(extSoftVersion()[["BLAS"]], "\n")
