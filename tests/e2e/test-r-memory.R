test_that("a leak and a copy are found, at their exact sizes and lines", {
  run <- record("--memory", "memory.R")
  copy_line <- grep("# COPY$", readLines(file.path(cases, "memory.R")))
  for (metric in c("alloc", "leaked", "peak")) expect_equal(amount_in(run, "hoard", metric), 1e8)
  lines <- report(run, "--metric", "copied", "--by", "line", "--focus", "^modify$")$rows
  expect_equal(lines$line[1], copy_line)
  # A vector has a header of 48 bytes. A small copy may be sampled beside the large ones.
  expect_equal(lines$self[1], 50 * (8e6 + 48), tolerance = 0.005)
  expect_equal(amount_in(run, "modify", "leaked"), 0)
  expect_match(run$stderr, "leaked +[^\n]*hoard[^\n]* 100 MB")
  expect_match(run$stderr, sprintf("copied +memory.R:%d +values[^\n]* 40\\d MB", copy_line))
  expect_match(mixprof("annotate", run$path, "--function", "^modify$")$stdout,
               "alloc +copied.*40\\d MB +40\\d MB +\\d+ +values")
})

test_that("every allocator is counted exactly, in threads and forks too", {
  expect_allocators(record("--memory=exact", "allocators.R"))
})

test_that("a job that is killed still says what held its memory", {
  code <- c("hold <- function() lapply(1:30, function(i) numeric(1e6))", "kept <- hold()",
            "tools::pskill(Sys.getpid(), tools::SIGKILL)")
  run <- record("--memory", write_file("greedy.R", code), status = -9)
  expect_equal(amount_in(run, "numeric", "peak"), 30 * (8e6 + 48), tolerance = 0.01)
  expect_match(run$stderr, "held +greedy.R:1 [^\n]* 24\\d MB")
})
