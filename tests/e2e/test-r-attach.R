test_that("attaching to amelia.R in a loop gives the shares that run does", {
  script <- write_file("loop.R", c(
    head(readLines(file.path(workloads, "amelia.R")), -4),
    "data <- make_data(1000, 20)", "invisible(impute(data, 2))",
    "cat(Sys.getpid(), '\\n')", "repeat impute(data, 1)"
  ))

  # Both watch the same seconds of one process, so that nothing but sampling can set them apart.
  started <- start_recording("-q", "--no-keep-source", script)
  attached <- attach_to(trimws(started$line), 3, "--rate", "500")
  started$process$signal(tools::SIGTERM)
  run <- finish_recording(started)
  from <- query(run, "SELECT elapsed_ns / 1e9 - 3 AS s FROM run")$s
  ours <- report(attached, "--thread", "main")
  theirs <- report(run, "--thread", "main", "--from", from)

  samples <- 1 / (1 / ours$samples + 1 / theirs$samples)
  share <- function(report, ...) row_of(report, ...)$total / report$total
  for (name in list(c("emcore", "native"), c("sweep", "native"), c("emarch", "r"))) {
    expect_share(share(ours, name[1], name[2]), share(theirs, name[1], name[2]), samples)
  }
  expect_gt(time_in(stacks(attached), "impute > Amelia::amelia > .Call > emcore > sweep"), 0)
  expect_complete(attached)
  expect_match(unwrap(attached$stdout), "Hottest path \\(\\d+%\\) impute > amelia > ")
})

marked_line <- function(mark) grep(mark, readLines(file.path(cases, "stuck.cpp")))

test_that("dump shows R and C++ frames in an endless loop", {
  pid <- start_job("stuck.R", "loop")$get_pid()
  await_work(pid)
  main <- threads_of(pid)[1, ]
  frames <- main$frames[[1]]
  expect_equal(frames$name, c("search::converge", "hidden", ".Call", "solve_model", "fit",
                              "<top level>"))
  expect_true(frames$line[1] %in% (marked_line("ENDLESS") + 0:1))
  expect_equal(with(frames[4, ], paste(file, line, text)), "model.R 2 .Call('get_stuck', way)")
  expect_equal(list(main$tid, main$state, main$complete), list(pid, "running", TRUE))
  expect_match(mixprof("dump", pid)$stdout,
               "main\\): running\n  search::converge +C\\+\\+ +stuck.cpp:\\d+ +(while|step)")
})

test_that("dump shows them in a wait on a socket, and does not wake it", {
  pid <- start_job("stuck.R", "socket")$get_pid()
  await_sleep(pid)
  before <- status_of(pid, "voluntary_ctxt_switches")
  main <- threads_of(pid)[1, ]
  frames <- main$frames[[1]]
  expect_true(passes_through(rev(frames$name), c("fit", "solve_model", ".Call", "search::receive")))
  expect_equal(frames$line[frames$name == "search::receive"], marked_line("BLOCKED"))
  expect_equal(c(main$state, main$waiting_in), c("waiting", "read"))

  wall <- stacks(attach_to(pid, 0.3), "--metric", "wall")
  expect_gte(time_in(wall, "solve_model > search::receive > <waiting>"), 0.3 - 1e-5)
  expect_equal(status_of(pid, "voluntary_ctxt_switches"), before)
})
