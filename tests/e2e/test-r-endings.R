test_that("however R ends, every sample is kept and the summary says how", {
  endings <- list(by_fault = list(-11, "signal 11"), by_abort = list(-6, "signal 6"),
                  by_exit = list(3, "exit status 3"), by_kill = list(-9, "signal 9"))
  for (how in names(endings)) {
    run <- record("crash.R", how, status = endings[[how]][[1]])
    expect_seconds(time_in(stacks(run), "before > spin"), 0.3)
    expect_match(run$stderr, endings[[how]][[2]])
    stack <- sprintf("crashed .* %s C \\S+:\\d+ .* [.]Call builtin base doomed R crash.R:10", how)
    expect_equal(grepl(stack, unwrap(run$stderr)), how %in% c("by_fault", "by_abort"))
  }
})

test_that("a worker's crash is shown although the job goes on", {
  script <- write_file("fork.R", c(
    "source('helpers.R')",
    "load_c(c('#include <stdlib.h>', 'SEXP by_abort(void) { abort(); }'))",
    "x <- parallel::mclapply(1:2, function(i) if (i == 2) .Call('by_abort'), mc.cores = 2)"
  ))
  expect_match(unwrap(record(script)$stderr), "crashed \\(Aborted\\).* by_abort .* mclapply")
})
