test_that("counts are exact under threads, forks, recursion, longjmp and exceptions", {
  run <- count_in(".Call('everything'); .Call('in_threads', 4, 2e6)
    parallel::mclapply(1:3, function(i) .Call('in_a_loop', 1000), mc.preschedule = FALSE)")
  expect_equal(calls_of(run, c("leaf", "fibonacci", "throws", "leaps", "Square::area")),
               c(100 + 8e6 + 3000, 1973, 50, 40, 70))
})

test_that("samples in a stub have whole stacks, and are mixprof's own", {
  run <- count_in("work <- function() .Call('in_a_loop', 1e8); work()", pattern = "counted:^leaf$")
  rows <- report(run)
  expect_equal(rows$rows$name[!is.na(rows$rows$calls)], "leaf")
  expect_complete(run)
  own <- row_of(rows, "<mixprof>")$total
  expect_gt(time_in(stacks(run), "work > in_a_loop > leaf > <mixprof>"), max(own - 0.05, own / 2))
})

test_that("blas means the entry points of whichever library provides them", {
  run <- record("--count", "blas", "-e",
                "x <- diag(60) + 1; for (i in 1:7) chol(x); for (i in 1:5) x %*% x")
  expect_equal(calls_of(run, "dpotrf"), 7)
  pairs <- subset(pairs_of(run), callee == "dgemm" & caller == "<interpreter>")
  expect_equal(pairs$calls, 5)
})

test_that("a library that is loaded again is counted again, and a crash loses nothing", {
  run <- count_in(sprintf(".Call('in_a_loop', 5); dyn.unload('%1$s'); dyn.load('%1$s')
    .Call('in_a_loop', 6); tools::pskill(Sys.getpid(), tools::SIGKILL)", counted_library()),
                  "--memory", status = -9)
  expect_equal(calls_of(run, "leaf"), 11)
})
