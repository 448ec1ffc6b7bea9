# Processes that are started without mixprof, to be looked into.

# Returns the process once it has printed a line. It is killed at the end of the test.
start_job <- function(..., command = "Rscript", env = NULL, scope = parent.frame()) {
  job <- launch(c(command, ...), env, stdin = "|")
  withr::defer(job$kill(), scope)
  next_line(job)
  job
}

next_line <- function(process, stream = "output") {
  read <- if (stream == "output") process$read_output_lines else process$read_error_lines
  repeat {
    stopifnot(process$poll_io(120000)[[stream]] != "timeout")
    is_alive <- process$is_alive()
    line <- read(1)
    if (length(line) > 0) return(line)
    if (!is_alive) stop("it ended:\n", process$read_all_error())
  }
}

# As record().
attach_to <- function(pid, seconds, ...) {
  path <- file.path(new_folder(), "profile.mixprof")
  result <- mixprof("attach", pid, "--duration", seconds, "-o", path, ...)
  if (result$status != 0) stop(result$stderr)
  c(result, path = path)
}

# As start_recording().
start_attaching <- function(pid, ...) {
  path <- file.path(new_folder(), "profile.mixprof")
  process <- launch(c(mixprof_path, "attach", pid, "-o", path, ...))
  list(process = process, path = path, line = next_line(process, "error"))
}

threads_of <- function(pid, ...) {
  json <- output_of(c(mixprof_path, "dump", pid, "--format", "json", ...))
  jsonlite::fromJSON(json)$threads
}

status_of <- function(pid, field) {
  lines <- read_proc(pid, "status")
  sub("^[^\t]*\t *(\\S+).*", "\\1", lines[startsWith(lines, paste0(field, ":"))])
}

wait_until <- function(is_done) {
  for (i in 1:6000) if (is_done()) return(invisible()) else Sys.sleep(0.01)
  stop("it did not happen within a minute")
}

cpu_seconds_of <- function(pid) scan(text = read_proc(pid, "schedstat"), quiet = TRUE)[1] / 1e9

# Returns once a job that has said that it is ready has gone on to its work, or to its wait.
await_work <- function(pid) {
  before <- cpu_seconds_of(pid)
  wait_until(function() cpu_seconds_of(pid) > before + 0.1)
}

await_sleep <- function(pid) {
  wait_until(function() {
    before <- cpu_seconds_of(pid)
    Sys.sleep(0.05)
    status_of(pid, "State") == "S" && cpu_seconds_of(pid) == before
  })
}
