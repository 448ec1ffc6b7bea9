# Right: 100 MB allocated and leaked in `hoard`; 400 MB copied in `modify`, on the line marked COPY.
source("helpers.R")
load_c(c("#include <stdlib.h>",
         "static void *volatile forgotten;",
         "SEXP hoard(void) { forgotten = calloc(100, 1000000); return R_NilValue; }"))
invisible(.Call("hoard"))
modify <- function(values) {
  force(values)
  values[[2]] <- -1 # COPY
  values
}
shared <- seq(0, 1, length.out = 1e6)
for (round in 1:50) modify(shared)
