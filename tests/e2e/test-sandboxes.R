# Systems that lack what a desktop's Linux has, each simulated inside the test's own processes.

job <- c("-e", "source('helpers.R'); spin(0.5)")
doctor_under <- function(prefix, ...) {
  result <- execute(c(prefix, mixprof_path, "doctor"), wd = new_folder(), ...)
  list(status = result$status, text = unwrap(result$stdout))
}

for (system in c("lustre", "nfs")) {
  test_that(paste("profiles are recorded, read and merged without locks, as on", system), {
    lockless <- forbidding(paste0("locks_as_", system))
    run <- record(job, prefix = lockless)
    expect_seconds(time_in(stacks(run), "spin"), 0.5)
    expect_match(output_of(c(lockless, mixprof_path, "report", run$path)), "spin")
    other <- record("-e", "1", prefix = lockless)
    merged <- list(path = tempfile())
    output_of(c(lockless, mixprof_path, "merge", run$path, other$path, "-o", merged$path))
    expect_seconds(time_in(stacks(merged), "spin"), 0.5)
    expect_match(doctor_under(lockless)$text, "limited This folder's file system has no locks")
  })
}

test_that("without locks, a running job is safe from a reader and from a second run", {
  lockless <- forbidding("locks_as_lustre")
  started <- start_patient("spin(0.05)", "-q", prefix = lockless)
  await(function() isTRUE(file.size(partial_of(started)$path) > 0))
  second <- execute(c(lockless, mixprof_path, "run", "-o", started$path, "-e", "1"))
  expect_refusal(second, 125, "another mixprof is writing")
  # A reader on another node may have locks.
  for (prefix in rep(list(lockless, NULL), 50)) {
    execute(c(prefix, mixprof_path, "report", partial_of(started)$path))
  }
  release(started)
  run <- finish_recording(started)
  expect_whole(run)
})

test_that("a commit that is under way or was cut off is undone only in a copy", {
  run <- record(job)
  total <- report(run)$total
  # With no room to cache them, the changed pages are written before the commit.
  execute(c("sqlite3", run$path, "PRAGMA cache_size = 1", "BEGIN",
            "UPDATE sample SET weight_ns = 1",
            "INSERT INTO note VALUES (NULL, 1, zeroblob(1e6))", ".system kill -9 $PPID"))
  files <- paste0(run$path, c("", "-journal"))
  Sys.setFileTime(files[2], Sys.time() - 1000)
  before <- tools::md5sum(files)
  expect_false(anyNA(before))
  env <- c(TMPDIR = new_folder())
  for (prefix in list(forbidding("locks_as_nfs"), NULL)) {
    json <- output_of(c(prefix, mixprof_path, "report", run$path, "--format=json"), env = env)
    expect_equal(jsonlite::fromJSON(json)$total, total)
    expect_equal(tools::md5sum(files), before)
  }
  expect_equal(list.files(env), character())
})

test_that("where every clock claims a nanosecond, as under gVisor, the tick is measured", {
  source <- write_file("fine.c", c(
    "#include <time.h>",
    "int clock_getres(clockid_t c, struct timespec *t) { if (t) *t = (struct timespec){0, 1}; }"
  ))
  output_of(c("cc", "-shared", "-fPIC", "-o", "fine.so", source), dirname(source))
  env <- c(LD_PRELOAD = file.path(dirname(source), "fine.so"))
  run <- record(job, env = env, prefix = forbidding("perf_event_open"))
  expect_equal(query(run, "SELECT tick_hz FROM run")$tick_hz, kernel_rates()$tick_hz)
  expect_seconds(time_in(stacks(run), "spin"), 0.5)
  expect_match(doctor_under(NULL, env = env)$text, paste(kernel_rates()$tick_hz, "Hz"))
})

test_that("each way of getting no samples names its cause", {
  no_timers <- c("prlimit", "--sigpending=0")
  said <- unwrap(record(job, prefix = no_timers)$stderr)
  expect_match(said, "refused them a timer .*ulimit -i")
  expect_no_match(said, "idle|Too few")
  doctor <- doctor_under(no_timers)
  expect_equal(doctor$status, 1)
  expect_match(doctor$text, "problem Nothing can be sampled: .*ulimit -i")

  deaf <- write_file("deaf.c", c(
    "#include <sys/syscall.h>", "#include <time.h>", "#include <unistd.h>",
    "int main(void) { long all = -1; syscall(SYS_rt_sigprocmask, 0, &all, 0, sizeof all);",
    "  while (clock() < CLOCKS_PER_SEC / 2) for (volatile int i = 0; i < 1e5;) i++; }"
  ))
  causes <- c("-O1" = "has no stack: the program blocks", "-static" = "statically linked")
  for (flag in names(causes)) {
    output_of(c("cc", flag, deaf), dirname(deaf))
    said <- unwrap(record("--", "./a.out", wd = dirname(deaf))$stderr)
    expect_match(said, causes[[flag]])
    expect_no_match(said, "Too few")
  }
})

test_that("attach works where waitid cannot wait for threads, as before Linux 4.7", {
  old <- forbidding("waiting_for_threads")
  pid <- start_job("-e", "cat('ready\\n'); churn <- function() repeat sqrt(2); churn()")$get_pid()
  run <- list(path = tempfile())
  output_of(c(old, mixprof_path, "attach", pid, "-d", "1", "-o", run$path))
  expect_gt(report(run, "--focus", "churn")$samples, 10)
  await_work(pid)
  expect_match(doctor_under(old)$text, "limited `attach` and `dump` work, but on a kernel before")
})
