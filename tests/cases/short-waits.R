# Right: `brief` waits three times as long as `briefer`, in waits of under 3 ms. It prints the time
# for which the kernel had each blocked: neither running nor ready to.
source("helpers.R")
load_c(c("#include <stdio.h>",
         "SEXP now(void) {",
         "  double queued = 0;",
         "  FILE *counts = fopen(\"/proc/thread-self/schedstat\", \"r\");",
         "  if (!counts || fscanf(counts, \"%*f %lf\", &queued) != 1) Rf_error(\"no schedstat\");",
         "  fclose(counts);",
         "  struct timespec t;",
         "  clock_gettime(CLOCK_MONOTONIC, &t);",
         "  return ScalarReal(t.tv_sec + (t.tv_nsec - queued) / 1e9 - thread_seconds());",
         "}"))
brief <- function(seconds) Sys.sleep(3 * seconds)
briefer <- function(seconds) Sys.sleep(seconds)
set.seed(1)
spent <- 0
for (seconds in runif(1000, 0.0005, 0.001)) {
  times <- .Call("now")
  brief(seconds)
  times[2] <- .Call("now")
  briefer(seconds)
  spent <- spent + diff(c(times, .Call("now")))
}
cat(spent, sep = "\n")
