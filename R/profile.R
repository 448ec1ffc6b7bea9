# A profile holds its file's bytes, so that saveRDS() and knitr's cache keep it whole. A temporary
# copy is made for the executable to read.
new_profile <- function(bytes) {
  structure(list(bytes = bytes, copy = new.env(parent = emptyenv())), class = "mixprof_profile")
}

read_bytes <- function(path) readBin(path, "raw", file.size(path))

check_profile <- function(profile) {
  if (!inherits(profile, "mixprof_profile")) {
    fail("expected a profile, from mixprof() or read_profile(), and not ", class(profile)[1])
  }
}

profile_path <- function(profile) {
  check_profile(profile)
  copy <- profile$copy
  if (!identical(copy$pid, Sys.getpid()) || !file.exists(copy$path)) {
    copy$path <- tempfile("profile", tempdir(check = TRUE), ".mixprof")
    copy$pid <- Sys.getpid()
    writeBin(profile$bytes, copy$path)
    reg.finalizer(copy, remove_copy)
  }
  copy$path
}

remove_copy <- function(copy) {
  if (identical(copy$pid, Sys.getpid())) unlink(copy$path)
}

merge_profiles <- function(profiles) merge_files(vapply(profiles, profile_path, ""))

merge_files <- function(files) {
  path <- tempfile(fileext = ".mixprof")
  on.exit(unlink(path))
  run_on_files("merge", files, list(output = path))
  new_profile(read_bytes(path))
}

#' Read, write and export profiles
#'
#' The files are those of the `mixprof` command. They hold names, lines and source text, and read
#' the same on any machine. `read_profile()` also takes the files of [utils::Rprof()] and of
#' gperftools' CPU profiler.
#'
#' @param path A file.
#' @param profile A profile.
#' @param format `"svg"` for a flame graph; `"samples"` as TSV; or `"folded"`, `"pprof"`, `"rprof"`,
#'   `"callgrind"` or `"speedscope"` for other tools.
#' @inheritParams print.mixprof_profile
#' @return `read_profile()` returns a profile. The others return `path`, invisibly.
#' @examples
#' path <- write_profile(mixprof(sort(runif(1e5))), tempfile(fileext = ".mixprof"))
#' export_profile(read_profile(path), tempfile(fileext = ".txt"))
#' @export
read_profile <- function(path = "profile.mixprof") {
  check_string(path, "path")
  path <- path.expand(path)
  is_readable <- file.access(path, 4) == 0 && !dir.exists(path)
  is_own <- is_readable && identical(readBin(path, "raw", 6), charToRaw("SQLite"))

  # Another profiler's file gets its names now, while its libraries are there.
  if (is_readable && !is_own) return(merge_files(path))
  suppressMessages(run_on_files("report", path, list()))
  new_profile(read_bytes(path))
}

#' @rdname read_profile
#' @export
write_profile <- function(profile, path = "profile.mixprof") {
  check_string(path, "path")
  run_command("merge", list(profile), list(output = path.expand(path)))
  invisible(path)
}

#' @rdname read_profile
#' @export
export_profile <- function(profile, path, format = "folded", ...) {
  check_string(path, "path")
  run_command("export", list(profile), list(format = format, output = path.expand(path), ...))
  invisible(path)
}
