# Several cases in one process, and then the BLAS. Where return addresses can be signed, it prints
# how many of 16 on the stack were.
for (case in c("callback", "interfaces", "promise", "threads")) source(paste0(case, ".R"))
dyn.load(compile("nested.c"))
in_nest <- function() .Call("nest")
cat(in_nest(), "\n")
source("blas.R")
