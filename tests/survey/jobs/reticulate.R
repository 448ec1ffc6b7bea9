packages <- "reticulate"

job <- function() {
  reticulate::use_python("/usr/bin/python3")
  reticulate::py_run_string(
    "def tabulate(f, n): return sum(f(i) + sum(range(500)) for i in range(n))"
  )
  reticulate::py$tabulate(function(i) sqrt(i), 30000L)
}
