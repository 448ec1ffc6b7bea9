# Under tests/aarch64/with-guest, these replace the functions of tests/e2e/helper-run.R that start
# programs. What records runs in the guest. What reads a profile runs on the host, as do compilers.

guest_link <- Sys.getenv("MIXPROF_TEST_GUEST")
guest_root <- file.path(Sys.getenv("MIXPROF_AARCH64_CACHE"), "root")
guest_mixprof <- normalizePath("../../aarch64/bin/mixprof")
ask_guest <- c(normalizePath("../aarch64/ask"), file.path(guest_link, "to-guest"))
execute_on_host <- execute

# Within `code`, execute() does as it does in the end-to-end tests.
is_on_x86 <- FALSE
on_x86 <- function(code) {
  is_on_x86 <<- TRUE
  on.exit(is_on_x86 <<- FALSE)
  code
}

place_of <- function(command) {
  recorders <- c("run", "attach", "dump", "doctor", "config")
  # A file of gperftools has only addresses, and is read beside the binaries that it names.
  is_reading <- command[1] == mixprof_path && !command[2] %in% recorders &&
    !any(endsWith(command, ".prof"))
  is_building <- command[1] %in% list.files(file.path(guest_link, "cross")) ||
    identical(command[1:3], c("R", "CMD", "config"))
  if (is_on_x86 || is_reading || command[1] %in% c("sqlite3", "c++filt", "callgrind_annotate")) {
    "host"
  } else if (is_building || identical(command[1:3], c("R", "CMD", "INSTALL"))) {
    "cross"
  } else {
    "guest"
  }
}

# The host's command line that runs `command` in the guest.
in_guest <- function(command, env = NULL) {
  variables <- user_environment(env, PATH = paste0(dirname(guest_mixprof), ":/usr/bin"))
  c(ask_guest, "env", "-i", paste0(names(variables), "=", variables),
    gsub(mixprof_path, guest_mixprof, command, fixed = TRUE))
}

execute <- function(command, wd = cases, env = NULL, input = NULL) {
  switch(place_of(command),
    host = execute_on_host(command, wd, env, input),
    cross = execute_on_host(c(command, if (command[3] %in% "INSTALL") "--no-test-load"), wd,
                            c(env, PATH = paste0(guest_link, "/cross:/usr/bin:/bin")), input),
    guest = execute_on_host(in_guest(command, env), wd, input = input)
  )
}

read_proc <- function(pid, file) lines_of(output_of(c("cat", sprintf("/proc/%d/%s", pid, file))))

# The part of a processx process that the tests use, for one in the guest.
launch <- function(command, env = NULL, stdin = NULL) {
  pid_file <- tempfile()
  input <- file.path("/dev/shm", basename(pid_file))
  start <- sprintf('echo $$ >%s; exec "$@"', pid_file)
  if (!is.null(stdin)) start <- sprintf("mkfifo %1$s; %2$s <>%1$s", input, start)
  proxy <- processx::process$new("/usr/bin/env", in_guest(c("sh", "-c", start, "-", command), env),
                                 wd = cases, stdout = "|", stderr = "|")
  get_pid <- function() as.integer(readLines(pid_file))
  signal <- function(number) invisible(execute(c("kill", paste0("-", number), get_pid())))
  own <- list(
    get_pid = get_pid, signal = signal,
    interrupt = function() signal(tools::SIGINT),
    suspend = function() signal(tools::SIGSTOP),
    resume = function() signal(tools::SIGCONT),
    kill = function() if (proxy$is_alive()) signal(tools::SIGKILL),
    write_input = function(text) output_of(c("sh", "-c", paste('printf %s "$0" >', input), text))
  )
  c(own, mget(setdiff(ls(proxy), names(own)), proxy))
}
