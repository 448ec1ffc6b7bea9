test_that("a byte-compiled .Call lies under its caller", {
  run <- record("compiled-call.R")
  expect_seconds(time_in(stacks(run), "caller > .Call > burn"), 0.3)
  expect_complete(run)
})

test_that("R, C, R and C are in their true order", {
  found <- stacks(record("callback.R"))
  expect_seconds(time_in(found, "first > call_back > second > burn"), 0.3)
  expect_equal(time_in(found, "second > call_back"), 0)
})

test_that("every interface to native code works, interpreted and compiled", {
  found <- stacks(record("interfaces.R"))
  routines <- c(".Call > by_call", ".External > by_external", ".C > by_c", ".Fortran > by_fortran_")
  for (caller in c("interpreted", "compiled")) {
    for (routine in routines) expect_seconds(time_in(found, paste(caller, ">", routine)), 0.1)
  }
})

test_that("a deep stack is whole", {
  run <- record("deep.R", prefix = c("prlimit", "--stack=67108864:"))
  found <- stacks(run)
  whole <- c(rep(c("down", ".Call", "call_back"), 100), "down", rep("descend", 500),
             ".Call", "burn")
  in_burn <- Filter(function(frames) "burn" %in% frames, found$frames)
  expect_gt(length(in_burn), 0)
  for (frames in in_burn) expect_equal(frames[seq_along(whole)], whole)
  expect_complete(run)
})

test_that("builtins are named, and BLAS stacks are complete", {
  run <- record("--rate", "4000", "builtins.R")
  found <- stacks(run)
  for (path in c("work > order", "work > %*% > dgemm", "work > solve > dgesv")) {
    expect_gt(time_in(found, path), 0, label = path)
  }
  expect_equal(row_of(report(run), "%*%")$kind, "builtin")
  expect_complete(run)
})

test_that("a closure in an argument lies under the function that wrote it", {
  run <- record("promise.R")
  found <- stacks(run)
  expect_seconds(time_in(found, "owner > costly"), 0.3)
  expect_seconds(time_in(found, "guarded > costly"), 0.3)
  expect_equal(time_in(found, "cheap > costly"), 0)
  for (frames in Filter(function(f) passes_through(f, c("guarded", "costly")), found$frames)) {
    expect_lte(match("costly", frames) - match("guarded", frames), 2)
  }
  raw <- stacks(run, "--raw")
  expect_seconds(time_in(raw, "owner > cheap > costly"), 0.3)
  helpers <- "guarded > tryCatch > tryCatchList > tryCatchOne > doTryCatch > Rf_eval > costly"
  expect_seconds(time_in(raw, helpers), 0.3)
})

test_that("the collector and the compiler are one frame each", {
  run <- record("-e", paste(
    "collect <- function() for (i in 1:10) gc(); collect();",
    "big <- function() for (i in 1) NULL;",
    "body(big)[[4]] <- as.call(c(as.name('{'), rep(list(quote(x <- i + 1)), 1000))); big()"
  ))
  found <- stacks(run)
  expect_gt(time_in(found, "collect > gc > <GC>"), 0.9 * time_in(found, "collect > gc"))
  expect_gt(time_in(found, "<JIT>"), 0)
  expect_equal(time_in(found, "compiler::genCode"), 0)
  expect_gt(time_in(stacks(run, "--raw"), "compiler::genCode"), 0)
})
