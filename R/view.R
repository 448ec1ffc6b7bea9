#' Explore a profile in the viewer
#'
#' Writes one self-contained page, with a flame graph, tables, source and a timeline, and shows it
#' in RStudio's or Positron's viewer pane, or else in a browser.
#'
#' In R Markdown and Quarto, a profile that a chunk returns is embedded as the same page, if the
#' output is HTML. Use `print()` for its summary as text.
#'
#' @param profile,x A profile.
#' @param before An earlier profile, for a page that shows what has changed since.
#' @param path Where to write the page. By default it is temporary.
#' @param no_source Whether to leave the text of your source out of the page.
#' @param open Whether to show it.
#' @inheritParams print.mixprof_profile
#' @return The page's path, invisibly.
#' @examples
#' view_profile(mixprof(sort(runif(1e6))))
#' @export
view_profile <- function(profile = last_profile(), before = NULL, path = NULL, no_source = FALSE,
                         open = interactive(), ...) {
  # The viewer panes show only what is in the temporary folder.
  if (is.null(path)) path <- tempfile("profile", tempdir(check = TRUE), ".html")
  check_string(path, "path")
  run_command(if (is.null(before)) "view" else "diff",
              c(if (!is.null(before)) list(before), list(profile)),
              list(output = path.expand(path), no_source = no_source, in_r = TRUE, ...))
  if (open) show_page(normalizePath(path))
  invisible(path)
}

show_page <- function(path) {
  viewer <- getOption("viewer")
  if (is.function(viewer)) return(viewer(path))
  message("The page is in ", path, ".")
  has_screen <- any(nzchar(Sys.getenv(c("DISPLAY", "WAYLAND_DISPLAY"))))
  is_remote <- any(nzchar(Sys.getenv(c("SSH_CONNECTION", "SSH_TTY"))))
  if (is.function(getOption("browser")) || (has_screen && !is_remote)) utils::browseURL(path)
}

#' @rdname view_profile
#' @param options The chunk's options. `out.height` sets the height of the page.
#' @exportS3Method knitr::knit_print
knit_print.mixprof_profile <- function(x, options = NULL, ...) { # nolint: object_name_linter.
  if (!knitr::is_html_output(excludes = c("markdown", "gfm", "epub", "epub2"))) return(print(x))
  path <- view_profile(x, open = FALSE)
  on.exit(unlink(path))
  height <- if (is.null(options$out.height)) 800 else options$out.height[1]
  knitr::raw_html(sprintf(
    '<iframe title="Profile" width="100%%" height="%s" style="%s" srcdoc="%s"></iframe>',
    as_attribute(height), "border: 1px solid #8884; box-sizing: border-box",
    as_attribute(readLines(path, encoding = "UTF-8"))
  ))
}

# On one line, and without the signs that knitr and Markdown act on.
as_attribute <- function(lines) {
  for (sign in c("&", "\"", "<", ">", "`")) {
    lines <- gsub(sign, sprintf("&#%d;", utf8ToInt(sign)), lines, fixed = TRUE)
  }
  paste(lines, collapse = "&#10;")
}
