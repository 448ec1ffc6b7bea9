#' @keywords internal
#' @aliases NULL mixprof-package
#' @useDynLib mixprof, .registration = TRUE, .fixes = "c_"
"_PACKAGE"

# What lasts between calls: the recording in progress, and the last profile.
the <- new.env(parent = emptyenv())

fail <- function(...) stop(..., call. = FALSE)

is_flag <- function(x) isTRUE(x) || isFALSE(x)

is_string <- function(x) is.character(x) && length(x) == 1 && !is.na(x) && nzchar(x)

check_string <- function(x, name) {
  if (!is_string(x)) fail("`", name, "` must be one string")
}

check_number <- function(x, name, least, most = Inf) {
  if (!is.numeric(x) || !isTRUE(is.finite(x) & x >= least & x <= most)) {
    fail("`", name, "` must be a number ",
         if (is.finite(most)) paste("from", least, "to", most) else paste("of at least", least))
  }
}
