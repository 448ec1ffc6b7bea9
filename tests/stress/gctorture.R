# A collection at every allocation.
source("../stress/setup.R")
invisible(compiler::enableJIT(0))
build <- function(i) do.call(paste, lapply(seq_len(i %% 3 + 1), function(j) letters[j]))
gctorture(TRUE)
result <- vapply(seq_len(scaled(40)), build, "")
gctorture(FALSE)
print(result)
