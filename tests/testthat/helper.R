on_windows <- .Platform$OS.type == "windows"

# Burns `seconds` of this process's CPU time in R code.
spin <- compiler::cmpfun(function(seconds = 0.2) {
  until <- sum(proc.time()[1:2]) + seconds
  while (sum(proc.time()[1:2]) < until) for (i in 1:20000) i * i
})

total_of <- function(profile, name, ...) {
  rows <- as.data.frame(profile, ...)
  sum(rows$total[rows$name == name])
}

# The caller's own total would include what it costs to compile it, which nothing bounds.
spun_in <- function(profile, caller) total_of(profile, "spin", focus = caller)

# A stretch is off by at most a tick of 10 ms at each end. Under 3% of it is in the kernel, which
# is known only to the tick; this allows five standard deviations of that.
# On Windows the tick is 16 ms, and the sampler may run two ahead of the system's count.
expect_seconds <- function(actual, seconds, stretches = 1) {
  at_ends <- if (on_windows) 0.032 * (stretches + 1) else 0.02 * stretches
  testthat::expect_lt(abs(actual - seconds), at_ends + 5 * sqrt(0.03 * seconds * 0.01),
                      label = sprintf("the gap between %.3f and %.3f s", actual, seconds))
}

roots_of <- function(profile, through, ...) {
  stacks <- profile_samples(profile, focus = through, ...)$stack
  unique(sub(";.*", "", stacks))
}
