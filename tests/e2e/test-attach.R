busy <- c("-e", "cat('ready\\n'); churn <- function() repeat sort(runif(1e4)); churn()")

finish_job <- function(job, file) {
  file.create(file)
  scan(text = next_line(job), quiet = TRUE)
}

# The moments of the kills are random, within the time that it takes to attach and to record.
pester <- function(pid, cycles, killed) {
  path <- file.path(new_folder(), "profile.mixprof")
  for (i in seq_len(cycles)) {
    is_killed <- killed(i)
    arguments <- c("attach", pid, "--rate=1000", "-o", path, "-d", if (is_killed) 60 else 0.01)
    process <- processx::process$new(mixprof_path, c(arguments, if (!is_killed) "-q"), stderr = "|")
    if (is_killed) {
      next_line(process, "error")
      Sys.sleep(runif(1, 0, 0.02))
      tools::pskill(process$get_pid(), tools::SIGKILL)
    }
    process$wait()
    stopifnot(process$get_exit_status() == if (is_killed) -tools::SIGKILL else 0)
  }
}

test_that("200 cycles, some ended by SIGKILL, leave large socket transfers right", {
  set.seed(1)
  file <- tempfile()
  job <- start_job("transfers.R", file)
  pester(job$get_pid(), 200, function(i) i %% 2 == 0)
  expect_equal(status_of(job$get_pid(), "TracerPid"), "0")
  result <- finish_job(job, file)
  expect_gt(result[1], 10)
  expect_equal(result[2], 0)
})

test_that("a stop that lands in a system call does not make it fail", {
  file <- tempfile()
  job <- start_job("restless.R", "echo_bytes", file)
  run <- attach_to(job$get_pid(), 1.5, "--rate", "1000")
  expect_gt(time_in(stacks(run), "echo_bytes > recv"), 0)
  expect_equal(finish_job(job, file), 0)
})

test_that("the process's signals arrive, even if mixprof is killed", {
  file <- tempfile()
  job <- start_job("restless.R", "count_lost_signals", file)
  expect_gt(report(attach_to(job$get_pid(), 1, "--rate", "1000"))$samples, 50)
  pester(job$get_pid(), 30, function(i) TRUE)
  expect_equal(finish_job(job, file), 0)
})

test_that("a stopped process stays stopped, whenever the signal comes", {
  job <- start_job(busy)
  pid <- job$get_pid()
  started <- start_attaching(pid, "--rate", "1000")
  for (i in 1:20) {
    job$resume()
    Sys.sleep(0.01)
    job$suspend()
    wait_until(function() status_of(pid, "State") == "T")
  }
  started$process$interrupt()
  expect_equal(finish_recording(started)$status, 0)
  expect_equal(threads_of(pid)$state[1], "stopped")
  await <- cpu_seconds_of(pid)
  Sys.sleep(0.1)
  expect_equal(c(status_of(pid, "State"), cpu_seconds_of(pid)), c("T", await))
  job$resume()
  await_work(pid)
})

test_that("it ends with the process, and has its time in every thread", {
  script <- write_file("phases.R", c(
    head(readLines(file.path(cases, "openmp.R")), -2),
    "nap <- function() system.time(Sys.sleep(0.4), gcFirst = FALSE)[[3]]",
    "cat('ready\\n'); invisible(readLines(file('stdin'), 1))",
    "invisible(launch()); cat(nap(), '\\n'); spin(0.3); quit(status = 7)"
  ))
  job <- start_job(script, env = c(OMP_WAIT_POLICY = "passive"))
  started <- start_attaching(job$get_pid(), "--rate", "500")
  job$write_input("go\n")
  slept <- as.numeric(next_line(job))
  run <- finish_recording(started)
  job$wait()
  expect_equal(c(run$status, job$get_exit_status()), c(0, 7))

  # A look puts a virtual machine's stolen time down to the CPU, so these may be longer.
  cpu <- stacks(run)
  expect_gt(time_in(cpu, "launch > both > <worker>"), 0.3 - 2 * tick)
  expect_gt(time_in(cpu, "spin"), 0.3 - 4 * tick)
  expect_lt(abs(time_in(stacks(run, "--metric", "wall"), "nap > <waiting>") - slept), 4 * tick)
  expect_gt(time_in(stacks(run, "--metric", "wall", "--thread", "^R$"), "<waiting>"), 2 * slept)
  expect_complete(run)
})

test_that("a library whose file is gone keeps the names that are in memory", {
  pid <- start_job("stuck.R", "loop", "delete")$get_pid()
  await_work(pid)
  run <- attach_to(pid, 0.2)
  expect_equal(time_in(stacks(run), "solve_model > get_stuck > search::converge"),
               sum(stacks(run)$seconds))
  expect_match(unwrap(run$stdout), "stuck.so has no lines, and only the names that it exports")
})

test_that("a wrapper leads to the R below it, and a bare command lists it", {
  job <- start_job(command = "sh", "-c", paste("sh -c 'Rscript \"$@\"; true' x", "\"$@\"; true"),
                   "x", "-e", "cat(Sys.getpid(), '\\n'); cat(Sys.getpid(), '\\n'); Sys.sleep(600)")
  pid <- as.integer(next_line(job))
  withr::defer(tools::pskill(pid))
  await_sleep(pid)
  expect_equal(threads_of(job$get_pid())$tid[1], pid)

  listed <- mixprof("attach")
  expect_equal(listed$status, 2)
  expect_match(listed$stdout, sprintf("PID +age +CPU +command.*\\b%d +\\d+ s +0%% +R --", pid))

  picked <- execute(c("script", "-qec", paste(shQuote(mixprof_path), "dump"), "/dev/null"),
                    input = c("0", pid))
  expect_match(picked$stdout,
               sprintf("Which one\\?.*Type a row's number.*Process %d.*Sys.sleep", pid))
})

test_that("a terminal shows the samples so far and the hottest function", {
  pid <- start_job("stuck.R", "loop")$get_pid()
  command <- paste(shQuote(mixprof_path), "attach -d 2", pid)
  shown <- output_of(c("script", "-qec", command, "/dev/null"), wd = new_folder(),
                     env = c(TERM = "xterm"))
  expect_match(shown, "\\d s, \\d+ samples; hottest: search::converge \\(\\d+%\\)")
})

test_that("dump starts with the main thread, though waiting ones are read sooner", {
  pid <- start_job(write_file("two.R", c(
    "source('helpers.R')",
    "load_c(c('#include <pthread.h>', '#include <unistd.h>',",
    "         'static void *rest(void *p) { for (;;) pause(); }',",
    "         'SEXP start(void) { pthread_t t; pthread_create(&t, 0, rest, 0);',",
    "         'return R_NilValue; }'))",
    "invisible(.Call('start'))", "cat('ready\\n')", "repeat NULL"
  )))$get_pid()
  await_work(pid)
  threads <- threads_of(pid)
  expect_gt(nrow(threads), 1)
  expect_equal(threads$tid[1], pid)
  expect_match(mixprof("dump", pid)$stdout, "main\\): running.*waiting in pause")
})

test_that("R is found inside another program, on a thread of its own", {
  program <- tempfile()
  flags <- unlist(strsplit(c(output_of(c("R", "CMD", "config", "--cppflags")),
                             output_of(c("R", "CMD", "config", "--ldflags"))), "\\s+"))
  output_of(c("cc", "-g", "-pthread", "-o", program, "embedded.c", flags))
  job <- start_job(command = "R", "CMD", program)
  await_sleep(job$get_pid())
  threads <- threads_of(job$get_pid())
  names <- lapply(threads$frames, `[[`, "name")
  expect_equal(vapply(names, is.element, TRUE, el = "host_work"), !threads$main)
  expect_true(passes_through(rev(names[[2]]), c("run_r", "host_work", "Sys.sleep")))
})

test_that("a refusal names its cause", {
  pid <- start_job(busy)$get_pid()
  expect_refusal(execute(c(forbidding("ptrace"), mixprof_path, "dump", pid)), 1,
                 "a container .* --cap-add SYS_PTRACE")
  expect_refusal(execute(c(forbidding("process_vm_readv"), mixprof_path, "attach", pid)), 1,
                 "a container")
  expect_match(output_of(c(forbidding("ptrace"), mixprof_path, "doctor")),
               "limited +`attach` and `dump` do not work")

  traced <- start_job(command = "strace", "-o", "/dev/null", "-e", "trace=none", "Rscript", busy)
  withr::defer(traced$kill_tree())
  expect_refusal(mixprof("dump", traced$get_pid()), 1, "attached to it already \\(strace, process")

  other <- start_job(command = "sh", "-c", "echo ready; exec sleep 600")$get_pid()
  expect_refusal(mixprof("attach", other), 1, "there is no R in process")
  expect_refusal(mixprof("dump", .Machine$integer.max), 1, "there is no process")
  expect_refusal(mixprof("dump", "rsession"), 2, "not a process id")
  expect_refusal(mixprof("attach", pid, "-d", "0"), 2, "more than 0")
  expect_refusal(mixprof("attach", pid, "-o", "helpers.R"), 1, "will not replace")
})

# The kernel takes a core from a thread at its system calls, and asking the time is one. Sampled
# without regard to that, `ask` had over a quarter of the time.
test_that("with every core loaded, a system call has no more than its share", {
  job <- start_job(write_file("asks.R", c(
    "source('helpers.R')",
    "load_c(c('__attribute__((noinline)) void ask(void) { clock(); asm volatile(\"\"); }',",
    "  'SEXP work(void) { for (;; ask()) for (volatile int i = 0; i < 1000000;) i++; }'))",
    "cat('ready\\n'); .Call('work')"
  )))
  for (i in 0:parallel::detectCores()) start_job("-c", "echo; while :; do :; done", command = "sh")
  run <- attach_to(job$get_pid(), 5, "--rate", "500")
  rows <- report(run, "--thread", "main")
  used <- query(run, "SELECT cpu_ns / 1e9 AS seconds FROM run")$seconds
  expect_gt(rows$samples, 25)
  expect_lt(sum(rows$rows$total[rows$rows$name == "ask"]) / rows$total,
            0.02 + 5 * sqrt(2 * 0.02 / rows$samples))
  expect_equal(rows$total, used, tolerance = 0.2)
})
