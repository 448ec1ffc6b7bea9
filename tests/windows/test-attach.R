# An R that counts its rounds in a file until there is a file "stop".
start_worker <- function(program = "Rscript") {
  folder <- new_folder()
  script <- write_file("worker.R", folder = folder, c(
    sprintf("setwd(%s); source('helpers.R')", deparse(cases)),
    "load_c(burner('burn', 0.2))", "in_c <- function() .Call('burn')",
    sprintf("setwd(%s); writeLines(format(Sys.getpid()), 'pid')", deparse(folder)),
    "while (!file.exists('stop')) { in_c(); cat('.', file = 'rounds', append = TRUE) }", "q('no')"
  ))
  is_gui <- program == "Rgui"
  process <- processx::process$new(program, if (is_gui) "--no-save" else script,
                                   env = with_variables(if (is_gui) c(R_PROFILE_USER = script)))
  rounds <- function() file.size(file.path(folder, "rounds"))
  await(function() !is.na(rounds()))
  list(process = process, pid = readLines(file.path(folder, "pid")), rounds = rounds,
       stop = function() {
         file.create(file.path(folder, "stop"))
         process$wait(60000)
         process$get_exit_status()
       })
}

for (program in c("Rscript", "Rgui")) {
  test_that(paste("dump and attach show R and C in", program, "and it goes on"), {
    worker <- start_worker(program)
    expect_match(mixprof("dump")$stdout, paste0("\\b", worker$pid, "\\b"))
    expect_match(mixprof("dump", worker$process$get_pid(), "--raw")$stdout, "in_c|cat|file.exists")
    run <- list(path = file.path(new_folder(), "profile.mixprof"))
    expect_equal(mixprof("attach", worker$pid, "-d3", "--rate=1000", "-o", run$path)$status, 0)
    # Rgui runs the script as its profile, which is otherwise folded into <startup>.
    found <- stacks(run, "--raw")
    expect_gt(time_in(found, "in_c > burn"), 0.8 * sum(found$seconds))
    expect_complete(run)
    expect_equal(worker$stop(), 0)
  })
}

test_that("Ctrl-C ends attach, with its profile", {
  worker <- start_worker()
  path <- file.path(new_folder(), "profile.mixprof")
  started <- start(c(mixprof_path, "attach", worker$pid, "-o", path), "error")
  Sys.sleep(1)
  expect_equal(from_outside("press_ctrl_c", started$process$get_pid()), 0)
  started$process$wait(60000)
  expect_equal(started$process$get_exit_status(), 0)
  expect_gt(time_in(stacks(list(path = path)), "burn"), 0)
  expect_equal(worker$stop(), 0)
})

test_that("R runs on when mixprof is killed while it has R suspended", {
  worker <- start_worker()
  started <- start(c(mixprof_path, "attach", worker$pid, "--rate", "1000", "-o", tempfile()),
                   "error")
  expect_equal(from_outside("kill_during_stop", started$process$get_pid(), worker$pid), 0)
  before <- worker$rounds()
  expect_true(await(function() worker$rounds() > before + 1))
  expect_equal(worker$stop(), 0)
})

test_that("a process that is missing or has no R is refused", {
  expect_refusal(mixprof("dump", "999999996"), 1, "there is no process 999999996")
  other <- processx::process$new("cmd", stdin = "|")
  on.exit(other$kill())
  expect_refusal(mixprof("dump", other$get_pid()), 1, "there is no R in process")
})
