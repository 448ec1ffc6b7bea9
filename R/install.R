#' Put the `mixprof` command on your PATH
#'
#' Makes a link to the executable that comes with the package, so that `mixprof run script.R` works
#' in a shell. The link follows updates of the package, as long as it stays in the same library. On
#' Windows it is a batch file, `mixprof.cmd`.
#'
#' @param dir The folder for the link. By default it is `~/.local/bin`, or on Windows your
#'   `WindowsApps`, if you agree to that when asked or if a link is there already; and otherwise
#'   `bin` in [tools::R_user_dir()].
#' @param overwrite Whether to replace a `mixprof` there that is not a link.
#' @return The link's path, invisibly.
#' @examples
#' install_cli(tempdir())
#' @export
install_cli <- function(dir = NULL, overwrite = FALSE) {
  kind <- if (is_windows()) batch_file() else symbolic_link()
  if (is.null(dir)) dir <- choose_cli_folder(kind)
  check_string(dir, "dir")
  dir.create(dir, recursive = TRUE, showWarnings = FALSE)
  link <- file.path(normalizePath(dir, "/", mustWork = FALSE), kind$name)
  if (file.exists(link) && !kind$is_link(link) && !overwrite) {
    fail(link, " exists; use `overwrite = TRUE` to replace it")
  }
  aside <- tempfile(".mixprof-", dirname(link))
  on.exit(unlink(aside))
  if (!suppressWarnings(kind$make(aside) && file.rename(aside, link))) fail("cannot write ", link)
  folders <- strsplit(Sys.getenv("PATH"), .Platform$path.sep, fixed = TRUE)[[1]]
  is_on_path <- dirname(link) %in% normalizePath(folders, "/", mustWork = FALSE)
  message("Installed ", link, ".", if (!is_on_path) kind$advice(dirname(link)))
  invisible(link)
}

symbolic_link <- function() {
  list(
    name = "mixprof",
    usual_folder = "~/.local/bin",
    is_link = function(path) nzchar(Sys.readlink(path)),
    make = function(path) file.symlink(executable(), path),
    advice = function(folder) {
      paste0(" Add this to your shell's profile:\n  export PATH=", shQuote(folder), ":$PATH")
    }
  )
}

# A symbolic link would need a privilege. cmd.exe reads the file in the console's code page, so the
# path is in its short form if it is not ASCII.
batch_file <- function() {
  mark <- "@rem Made by mixprof::install_cli()"
  list(
    name = "mixprof.cmd",
    usual_folder = file.path(Sys.getenv("LOCALAPPDATA"), "Microsoft", "WindowsApps"),
    is_link = function(path) identical(readLines(path, 1, warn = FALSE), mark),
    make = function(path) {
      target <- normalizePath(executable())
      is_ascii <- function(text) !is.na(iconv(text, "UTF-8", "ASCII"))
      if (!is_ascii(target)) target <- asNamespace("utils")$shortPathName(target)
      if (!is_ascii(target)) fail("no batch file can name ", target, "; add its folder to Path")
      lines <- c(mark, paste0("@\"", gsub("%", "%%", target, fixed = TRUE), "\" %*"))
      file.create(path) && is.null(writeLines(lines, path))
    },
    advice = function(folder) {
      " Add its folder to Path, under \"Edit environment variables for your account\"."
    }
  )
}

# CRAN lets a package write in the home folder only with consent, or in a folder of its own.
choose_cli_folder <- function(kind) {
  usual <- kind$usual_folder
  has_consent <- file.exists(file.path(usual, kind$name)) ||
    (interactive() && isTRUE(utils::askYesNo(paste0("Link mixprof into ", usual, "?"))))
  if (has_consent) usual else file.path(tools::R_user_dir("mixprof", "data"), "bin")
}
