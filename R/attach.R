#' Let `mixprof attach` and `mixprof dump` look into this process
#'
#' Ubuntu and some other systems let a process be traced only if it agrees, through the kernel's
#' Yama module. This agrees, for any of your own processes; other users gain nothing. Elsewhere it
#' has no effect, and none is needed. `mixprof doctor` says which kind of system you have.
#'
#' The consent lasts until R ends, and a forked or new process has to give its own. To be ready for
#' a job that gets stuck, put this in your `.Rprofile`:
#'
#' ```
#' if (requireNamespace("mixprof", quietly = TRUE)) mixprof::allow_attach()
#' ```
#'
#' @param allow `FALSE` takes the consent back.
#' @return The process id, invisibly.
#' @examples
#' allow_attach()
#' allow_attach(FALSE)
#' @export
allow_attach <- function(allow = TRUE) {
  if (!is_flag(allow)) fail("`allow` must be TRUE or FALSE")
  problem <- .Call(c_allow_tracers, allow)
  if (!is.null(problem)) fail("the system refused: ", problem)
  the$attachable_pid <- if (allow) Sys.getpid()
  invisible(Sys.getpid())
}

# A process can name one tracer, and a recording names its recorder.
renew_consent <- function() {
  if (identical(the$attachable_pid, Sys.getpid())) .Call(c_allow_tracers, TRUE)
}
