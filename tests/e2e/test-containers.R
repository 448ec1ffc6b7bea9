# An R in namespaces of its own, as Apptainer and Docker start it.

# Outside, `home` is a decoy of another R with other sources. Inside, it is this R.
home <- new_folder()
work <- new_folder()
inner <- new_folder()
for (part in c("lib", "library/base")) dir.create(file.path(home, part), recursive = TRUE)
file.copy(file.path(R.home("modules"), "lapack.so"), file.path(home, "lib", "libR.so"))
write_file("library/base/DESCRIPTION", "Version: 3.1.4", home)
write_file("job.c", rep("decoy", 9), work)
write_file("steps.R", rep("decoy", 9), work)
write_file("job.c", c("void native(void) {", "  for (volatile int i = 0; i < 1e8;) i++;", "}"),
           inner)
write_file("steps.R", c("users_own <- function() {", "  .C('native'); spin(0.3)", "}"), inner)
write_file("job.R", folder = inner, c(
  sprintf("source('%s/helpers.R')", cases), "dyn.load('linked.so')",
  "eval(parse('steps.R', keep.source = TRUE, srcfile = srcfile('steps.R')))",
  "cat('ready\\n')", "repeat { users_own(); if (length(commandArgs(TRUE)) == 0) break }"
))

# The library is reached by an absolute link, which leads nowhere outside.
contained <- function(flags, ..., setup = NULL) {
  steps <- c(sprintf("mount --rbind %s %s; mount --bind %s %s; cd %s", R.home(), home, inner, work,
                     work),
             "cc -g -O1 -shared -fPIC -o job.so job.c; ln -sf $PWD/job.so linked.so", setup,
             sprintf("export R_HOME=%1$s LD_LIBRARY_PATH=%1$s/lib", home),
             paste("exec $R_HOME/bin/exec/R --no-echo --file=job.R", ...))
  c("unshare", "--map-root-user", "--mount", flags, "sh", "-ec", paste(steps, collapse = "\n"))
}

expect_own_files <- function(run) {
  testthat::expect_gt(time_in(stacks(run), "users_own > native"), 0.02)
  expect_complete(run)
  testthat::expect_equal(query(run, "SELECT r_version FROM run")$r_version, format(getRversion()))
  lines <- mixprof("report", run$path, "--by", "line", env = c(COLUMNS = 200))$stdout
  testthat::expect_match(lines, "job.c:2 +native +for \\(volatile")
  testthat::expect_match(lines, "steps.R:2 +users_own +.C")
  testthat::expect_equal(nrow(query(run, "SELECT * FROM note")), 0)
}

test_that("an R with its own mounts, network and process ids is read by its own files", {
  for (flags in list(NULL, "--net", c("--net", "--pid", "--fork", "--mount-proc"))) {
    run <- record("--", contained(flags))
    expect_own_files(run)
    expect_seconds(time_in(stacks(run, "--thread", "main"), "users_own > spin"), 0.3)
  }
})

test_that("so is one that is attached to", {
  command <- contained("--net", "--args endless")
  job <- start_job(command[-1], command = command[1])
  expect_own_files(attach_to(job$get_pid(), 1.5))
})

test_that("one that cannot reach the recorder is said to be in a container, not to be too short", {
  work <- "source('helpers.R'); spin(1)"
  run <- record("--", "unshare", "--map-root-user", "--mount", "--net", "sh", "-ec",
                "for socket in /tmp/.mixprof-socket-*; do
                   mount --bind /dev/null $socket
                 done; exec Rscript -e \"$0\"", work)
  expect_match(unwrap(run$stderr), "Not sampled: .*Run mixprof inside the container")
  expect_no_match(run$stderr, "Too few samples")
})

test_that("a script's own containers are recorded, however many there are", {
  script <- write_file("many.R", c(
    "for (i in 1:140) system('unshare --map-root-user --mount sleep 0.01')",
    "system2('unshare', c('-rn', 'Rscript -e', shQuote('source(\"helpers.R\"); spin(0.3)')))"
  ))
  run <- record("-q", "--all-processes", script, prefix = c("prlimit", "--nofile=256"))
  expect_no_match(run$stderr, "Too many open files")
  expect_seconds(time_in(stacks(run), "spin"), 0.3)
})

test_that("the socket in /tmp goes with the recorder, even if that is killed", {
  for (signal in c(tools::SIGTERM, tools::SIGKILL)) {
    started <- start_recording("-q", "--", "sh", "-c", "sleep 0.5; echo $MIXPROF_SESSION; sleep 2")
    socket <- Sys.glob(paste0("/tmp/.mixprof-socket-*", strsplit(started$line, ":")[[1]][2]))
    expect_length(socket, 1)
    tools::pskill(started$process$get_pid(), signal)
    expect_true(await(function() !file.exists(socket)))
  }
})
