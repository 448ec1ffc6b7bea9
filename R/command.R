# Running the bundled executable, which does all the reading.

executable <- function() system.file("bin", "mixprof", package = "mixprof", mustWork = TRUE)

# `min_percent = 2` becomes --min-percent=2, and `raw = TRUE` becomes --raw.
as_options <- function(options) {
  options <- Filter(function(value) !is.null(value) && !isFALSE(value), options)
  if (length(options) > 0 && (is.null(names(options)) || !all(nzchar(names(options))))) {
    fail("options must be named, as in `focus = \"fit\"`")
  }
  flags <- paste0("--", chartr("_", "-", names(options)))
  as.character(unlist(Map(function(flag, value) {
    if (isTRUE(value)) flag else paste0(flag, "=", format_option(value))
  }, flags[seq_along(options)], options)))
}

format_option <- function(value) {
  if (!is.numeric(value)) return(value)
  format(value, digits = 15, scientific = FALSE, trim = TRUE, decimal.mark = ".")
}

# Returns the lines that it printed. Its remarks become messages, and its failure an error.
run_command <- function(command, profiles, options) {
  run_on_files(command, vapply(profiles, profile_path, ""), options)
}

run_on_files <- function(command, paths, options) {
  files <- c(out = tempfile("out", tempdir(check = TRUE)), err = tempfile("err"))
  on.exit(unlink(files))
  status <- system2(executable(), shQuote(c(command, as_options(options), "--", paths)),
                    stdout = files[["out"]], stderr = files[["err"]],
                    env = paste0("COLUMNS=", getOption("width")))
  remarks <- if (file.exists(files[["err"]])) {
    sub("^mixprof: ", "", readLines(files[["err"]], encoding = "UTF-8", warn = FALSE))
  }
  # Its message goes through a file too.
  if (status != 0 && length(remarks) == 0) {
    fail("mixprof ", command, " ended with status ", status, " and left no message; ",
         "is the disk of ", tempdir(), " full?")
  }
  if (status != 0) fail(paste(remarks, collapse = "\n"))
  for (remark in remarks) message(remark)
  readLines(files[["out"]], encoding = "UTF-8")
}

as_text <- function(lines) structure(lines, class = "mixprof_text")

#' @export
print.mixprof_text <- function(x, ...) {
  writeLines(unclass(x))
  invisible(x)
}

text_columns <- c("name", "full_name", "kind", "package", "library", "file", "path", "expression",
                  "place", "text", "region", "category", "stack", "type", "uncounted", "id", "unit",
                  "function", "remedy")

parse_table <- function(lines) {
  columns <- strsplit(lines[1], "\t", fixed = TRUE)[[1]]
  types <- ifelse(columns %in% text_columns, "character", "numeric")
  types[columns %in% c("changed", "recursive")] <- "logical"
  utils::read.delim(text = lines, quote = "", na.strings = "", colClasses = types,
                    encoding = "UTF-8", check.names = FALSE)
}

#' Put the `mixprof` command on your PATH
#'
#' Makes a link to the executable that comes with the package, so that `mixprof run script.R` works
#' in a shell. The link follows updates of the package, as long as it stays in the same library.
#'
#' @param dir The folder for the link. By default it is `~/.local/bin` if you agree to that when
#'   asked, or if a link is there already; and otherwise `bin` in [tools::R_user_dir()].
#' @param overwrite Whether to replace a `mixprof` there that is not a link.
#' @return The link's path, invisibly.
#' @examples
#' install_cli(tempdir())
#' @export
install_cli <- function(dir = NULL, overwrite = FALSE) {
  if (is.null(dir)) dir <- choose_cli_folder()
  check_string(dir, "dir")
  dir.create(dir, recursive = TRUE, showWarnings = FALSE)
  link <- file.path(normalizePath(dir, mustWork = FALSE), "mixprof")
  if (file.exists(link) && !nzchar(Sys.readlink(link)) && !overwrite) {
    fail(link, " exists; use `overwrite = TRUE` to replace it")
  }
  aside <- tempfile(".mixprof-", dirname(link))
  on.exit(unlink(aside))
  if (!suppressWarnings(file.symlink(executable(), aside) && file.rename(aside, link))) {
    fail("cannot write ", link)
  }
  on_path <- normalizePath(strsplit(Sys.getenv("PATH"), ":", fixed = TRUE)[[1]], mustWork = FALSE)
  message("Installed ", link, ".", if (!dirname(link) %in% on_path) {
    paste0(" Add this to your shell's profile:\n  export PATH=", shQuote(dirname(link)), ":$PATH")
  })
  invisible(link)
}

# CRAN lets a package write in the home folder only with consent, or in a folder of its own.
choose_cli_folder <- function(usual = "~/.local/bin") {
  has_consent <- file.exists(file.path(usual, "mixprof")) ||
    (interactive() && isTRUE(utils::askYesNo(paste0("Link mixprof into ", usual, "?"))))
  if (has_consent) usual else file.path(tools::R_user_dir("mixprof", "data"), "bin")
}
