# Deep stacks, and R's recovery from running out of them.
source("../stress/setup.R")
depth <- as.numeric(commandArgs(TRUE))
options(expressions = 10 * depth)
descend <- compiler::cmpfun(function(n) if (n == 0) work(1e4) else descend(n - 1))
for (i in seq_len(scaled(200))) print(descend(depth))

endless <- function(n) endless(n + 1) + 1
for (i in seq_len(scaled(50))) print(inherits(try(endless(1), silent = TRUE), "try-error"))

# R catches the fault, prints an error and goes back to the top level.
options(error = expression(NULL))
.Call("overflow_stack")
print(work())

# A newer R does that once only: its handler restores the default action.
if (getRversion() < "4.3") .Call("overflow_stack")
print(work())
