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

merge_profiles <- function(profiles) {
  path <- tempfile(fileext = ".mixprof")
  on.exit(unlink(path))
  run_command("merge", profiles, list(output = path))
  new_profile(read_bytes(path))
}

#' Read, write and export profiles
#'
#' The files are those of the `mixprof` command. They hold names, lines and source text, and read
#' the same on any machine.
#'
#' @param path A file.
#' @param profile A profile.
#' @param format `"svg"` for a flame graph, `"folded"` stacks for other tools, or `"samples"`
#'   as TSV.
#' @inheritParams print.mixprof_profile
#' @return `read_profile()` returns a profile. The others return `path`, invisibly.
#' @examples
#' path <- write_profile(mixprof(sort(runif(1e5))), tempfile(fileext = ".mixprof"))
#' export_profile(read_profile(path), tempfile(fileext = ".txt"))
#' @export
read_profile <- function(path = "profile.mixprof") {
  check_string(path, "path")
  problem <- suppressWarnings(system2(executable(), c("report", "--", shQuote(path.expand(path))),
                                      stdout = TRUE, stderr = TRUE))
  if (!is.null(attr(problem, "status"))) fail(sub("^mixprof: ", "", problem[1]))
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
