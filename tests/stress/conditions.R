# Storms of R errors, warnings and C++ exceptions.
source("../stress/setup.R")
fail_at <- function(depth) if (depth == 0) stop("no") else lapply(depth - 1, fail_at)
caught <- 0
for (depth in sample(0:10, scaled(2e5), replace = TRUE)) {
  caught <- caught + tryCatch(fail_at(depth), error = function(e) depth, finally = NULL)
  suppressWarnings(warning("ignored"))
}
print(c(caught, .Call("throw_many", scaled(5e5))))
